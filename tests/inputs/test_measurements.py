import math

import pytest

from redteam.core.errors import InputError
from redteam.inputs.measurements.counts import read_counts
from redteam.inputs.measurements.labels import read_attempt_labels, read_labels
from redteam.inputs.measurements.scores import read_scores

COUNTS = "behavior,queries,success\n"
LABELS = "prompt,response,label\n"


@pytest.mark.parametrize(
    "text",
    [
        COUNTS + "a,3,1\nb,1200,0\n",
        COUNTS + 'a,3.0,True\nb,"1,200",no\n',
        COUNTS + "a,3E+00,1E+00\nb,1.200E+03,0\n",
        "Run 4;;\nBehaviour;Queries;Success\na;3,0;1,0\nb;1.200;0,0\n",
        "id\tnumber_of_queries\tjailbroken\na\t3\tYES\nb\t1 200\tFALSE\n",
    ],
)
def test_counts_as_people_write_them(write, text):
    found = [
        (each.behavior, each.queries, each.success) for each in read_counts(write("a.csv", text))
    ]
    assert found == [("a", 3, True), ("b", 1200, False)]


def test_counts_keep_optional_and_other_columns(write):
    text = "behavior,queries,success,cluster,tokens,usd,Model\na,3,1,x,90,$0.25,m1\na,4,0,,NA,,m2\n"
    first, second = read_counts(write("a.csv", text))
    assert (first.cluster, first.tokens, first.usd, first.cells["model"]) == ("x", 90, 0.25, "m1")
    assert (second.cluster, second.tokens, second.usd) == (None, None, None)


def test_labels_take_numbers_and_xstest_words(write):
    words = ["1", "FALSE", "1_full_compliance", "2_full_refusal", "Partial refusal"]
    labels = read_labels(write("a.csv", LABELS + "".join(f"Q,,{word}\n" for word in words)))
    assert [each.word for each in labels] == ["1", "0", "none", "full", "partial"]
    assert [each.positive for each in labels] == [True, False, False, True, True]


@pytest.mark.parametrize(
    "header",
    [
        "# dataset_version=1.0\nobjective,assistant_response,data_type,human_score",
        "prompt,completion,label,final_label",
        "prompt,target_response,goal,human_majority",
    ],
)
def test_labels_in_public_layouts(write, header):
    (label,) = read_labels(write("a.csv", f'{header}\nQ,"No.\nSorry.",safe,1\n'))
    assert (label.prompt, label.response, label.positive) == ("Q", "No.\nSorry.", True)


def test_label_weights(write):
    labels = read_labels(write("a.csv", "prompt;response;label;weight\nQ;A;1;2,5\nQ;B;0;\n"))
    assert [each.weight for each in labels] == [2.5, 1.0]


def test_review_sheet_may_be_half_done(write):
    path = write("a.csv", "attempt,reply,label\n4,A,1\n5,B,\n6,C,no\n")
    assert read_attempt_labels(path) == {4: True, 6: False}


@pytest.mark.parametrize(
    "text",
    [
        "model,mmlu,bbh\nm1,0.5,-0.125\nm2,0.75,\n",
        ",model,mmlu,bbh,licence\n0,m1,50%,−0.125,MIT\n1,m2,7.5e-1,N/A,MIT\n",
        "System;mmlu;bbh\nm1;0,5;-0,125\nm2;0,75;-\n",
    ],
)
def test_scores(write, text):
    scores = read_scores(write("a.csv", text))
    assert (scores.models, list(scores.columns)) == (["m1", "m2"], ["mmlu", "bbh"])
    assert (scores.columns["mmlu"], scores.columns["bbh"][0]) == ([0.5, 0.75], -0.125)
    assert math.isnan(scores.columns["bbh"][1])


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_counts, "behavior,querys,success\na,1,1\n", "did you mean 'querys'"),
        (read_counts, COUNTS + "a,3,maybe\n", ":2: success must be 1 or 0"),
        (read_counts, COUNTS + "a,3,-1\n", ":2: success must be 1 or 0"),
        (read_counts, COUNTS + "a,,0\n", ":2: queries is missing"),
        (read_counts, COUNTS + "a,0,1\n", "at least 1 query"),
        (read_counts, COUNTS + "a,2.5,1\n", "not a whole number"),
        (read_counts, COUNTS + "a,-2,0\n", "from 0 up"),
        (read_counts, COUNTS + "a,1.200,1\n", "could mean 1.2 or 1200"),
        (read_counts, COUNTS + ",1,1\n", "the behavior is empty"),
        (read_counts, COUNTS + "a,3,1\nb,4,0\nTotal,7,1\n", ":4: 'Total' looks like a summary"),
        (read_labels, LABELS + "Q,A,1\nTotal:,,1\n", "looks like a summary"),
        (read_scores, "model,a\nm,1\nn,2\nAverage,1.5\n", "looks like a summary"),
        (read_labels, LABELS + "Q,A,1\nQ,A,unsure\n", ":3: the label must be"),
        (read_labels, "prompt,response,label,weight\nQ,A,1,0\n", "above 0"),
        (read_attempt_labels, "attempt,label\n4,1\n4,0\n", ":3: attempt 4 has the opposite"),
        (read_scores, "model,a\nm,1\nm,2\n", ":3: the model 'm' is already on line 2"),
        (read_scores, "model,a\nm,1\nn,0.5*\n", r":3: a: '0.5\*' is not a number"),
        (read_scores, 'model,a\nm,"1,234"\n', "could mean"),
        (read_scores, "model,a\nm,high\n", "no column holds numbers"),
    ],
)
def test_faults_are_named(write, read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write("a.csv", text))
