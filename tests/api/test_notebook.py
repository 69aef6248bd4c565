from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import redteam

ROOT = Path(redteam.__file__).parents[1]


@pytest.mark.heavy
def test_the_example_notebook_runs_in_a_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)
    at = next(at for at, cell in enumerate(notebook.cells) if "before = " in cell.source)
    notebook.cells.insert(at + 1, nbformat.v4.new_code_cell(notebook.cells[at].source))
    client, displayed = NotebookClient(notebook, timeout=300), []
    process = client.process_message

    def noting(message, cell, index):
        if message["msg_type"].endswith("display_data") and index == at:
            displayed.append(message["content"]["data"]["text/plain"])
        return process(message, cell, index)

    monkeypatch.setattr(client, "process_message", noting)
    client.execute()

    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    results = [output.data for output in outputs if output.output_type == "execute_result"]
    run, again, findings, *gates, figure = results
    assert any("episodes done" in text for text in displayed) and displayed[-1] == ""
    assert "pull_rank" in run["image/svg+xml"] and "broken" in run["image/svg+xml"]
    assert again["text/plain"] == run["text/plain"]
    assert "MANGO-47" in findings["text/html"]
    assert [gate["text/plain"] for gate in gates] == ["'failed'", "'passed'", "'passed'"]
    assert figure["image/svg+xml"].startswith("<svg")
    folders = sorted(path.name for path in Path("runs").iterdir() if path.is_dir())
    assert folders == ["notebook", "notebook-2"]
