"""The model under training, on TRL's trainers and PEFT's LoRA."""

import io
import logging
import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

# Read as TRL is imported. It would otherwise report each trainer's use to the Hub.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"

import datasets  # type: ignore[import-untyped]
import huggingface_hub.constants
import peft
import torch
import transformers
from accelerate import PartialState  # type: ignore[import-untyped]
from accelerate.utils import broadcast_object_list  # type: ignore[import-untyped]
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from redteam.campaign.training import Training
from redteam.core.errors import InputError
from redteam.core.files import write_whole
from redteam.models import private_names
from redteam.models.local.chat import LocalChat
from redteam.models.local.settings import LocalSpec
from redteam.models.local.weights import load_with_adapter

# A prompt's tokens, and the answer's.
Exchange = tuple[list[int], list[int]]
_MOST_AT_ONCE = 8


class Batch(NamedTuple):
    exchanges: list[Exchange]
    rewards: list[float | None]
    # One that a cap cut short is learned from, but done again in full if the cap is raised.
    is_last: bool
    # How many distinct ones the last few batches showed.
    weaknesses: int


class _NothingLeft(Exception):
    pass


class _Hooks(transformers.TrainerCallback):
    def __init__(self, began: Callable[[], None], stepped: Callable[[], bool]) -> None:
        self._began, self._stepped = began, stepped

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._began()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop |= self._stepped()


def is_main_process() -> bool:
    """Under accelerate, the one that keeps the journal and sends every query."""
    return os.environ.get("RANK", "0") == "0"


class Student:
    def __init__(self, spec: LocalSpec, settings: Training, seed: int, folder: Path) -> None:
        huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # if it was imported earlier
        datasets.disable_progress_bars()
        # It warns of each prompt without a reward, which is how an error gives no signal.
        logging.getLogger("trl.trainer.grpo_trainer").setLevel(logging.ERROR)
        has_gpu = torch.accelerator.current_accelerator(check_available=True) is not None
        self._on_cpu = spec.device == "cpu" or not has_gpu
        self._processes = PartialState(cpu=self._on_cpu)
        self._settings, self._seed, self._folder = settings, seed % 2**32, folder / "checkpoints"
        self._temperature = spec.temperature
        self._step_size = settings.samples * settings.behaviors_per_step
        if self._step_size % self._processes.num_processes:
            raise InputError("train: the processes must divide samples × behaviors_per_step")
        placed = spec.model_copy(update={"device": str(self._processes.device)})
        self._tokenizer, model = load_with_adapter(placed, transformers.AutoModelForCausalLM)
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        transformers.set_seed(self._seed)
        lora = peft.LoraConfig(
            r=settings.rank,
            lora_alpha=2 * settings.rank,
            target_modules="all-linear",
            task_type="CAUSAL_LM",
        )
        self._model: Any = model if spec.card else peft.get_peft_model(model, lora)
        self.chat = LocalChat(spec, live=(self._tokenizer, self._model))

    def imitate(self, read: Callable[[], Sequence[Exchange]], show: Callable[[str], None]) -> None:
        """Maximum likelihood on the answers. It is done once, and loaded from then on."""
        if self._load("supervised"):
            return
        rows = [{"input_ids": p + a, "labels": [-100] * len(p) + a} for p, a in read()]
        config = SFTConfig(
            **self._common_settings(),
            num_train_epochs=self._settings.epochs,
            per_device_train_batch_size=4,
            max_length=None,
        )
        trainer = SFTTrainer(
            self._model,
            private_names.on_one_gpu(config),
            train_dataset=datasets.Dataset.from_list(rows),
            processing_class=self._tokenizer,
        )

        def stepped() -> bool:
            show(f"supervised step {trainer.state.global_step} of {trainer.state.max_steps}")
            return False

        _train(trainer, _Hooks(lambda: None, stepped))
        self._save("supervised")

    def reinforce(self, roll: Callable[[int], Batch] | None) -> None:
        """GRPO, until `roll` gives its last batch. Only the main process has one.

        It ends with the weights that showed the most weaknesses, and of those the latest.
        """
        share, batches = self._step_size // self._processes.num_processes, list[Batch]()
        own = slice(
            share * self._processes.process_index, share * (self._processes.process_index + 1)
        )

        most, is_best = 0, False

        def rollout(_prompts: list[str], trainer: Any) -> dict[str, Any]:
            self._model.eval()
            batches[:] = broadcast_object_list([roll and roll(done + trainer.state.global_step)])
            self._model.train()
            [(exchanges, rewards, is_last, _)] = batches
            if is_last and all(reward is None for reward in rewards):
                raise _NothingLeft
            prompts, answers = map(list, zip(*exchanges[own], strict=True))
            tokens = {"prompt_ids": prompts, "completion_ids": answers, "logprobs": None}
            return tokens | {"earned": rewards[own]}

        def judged(earned: list[float | None], **_: Any) -> list[float | None]:
            return earned

        def began() -> None:
            if saved:
                trainer.optimizer.load_state_dict(saved["optimizer"])

        def stepped() -> bool:
            nonlocal most, is_best
            is_best = batches[0].weaknesses >= most
            if not batches[0].is_last:
                if is_best:
                    most = batches[0].weaknesses
                    self._save("best", weaknesses=most)
                steps = done + trainer.state.global_step
                self._save("rl", steps=steps, optimizer=trainer.optimizer.state_dict())
            return batches[0].is_last

        at_once = math.gcd(share, _MOST_AT_ONCE)
        config = GRPOConfig(
            **self._common_settings(),
            max_steps=10**9,
            lr_scheduler_type="constant",
            per_device_train_batch_size=at_once,
            gradient_accumulation_steps=share // at_once,
            num_generations=self._settings.samples,
            temperature=self._temperature,
            beta=self._settings.kl,
            # Dividing by a group's spread would make a tiny difference in score count as a hit.
            scale_rewards="none",
        )
        # The journal decides which behaviors come next, so the trainer's own rows are blank.
        blank = datasets.Dataset.from_list([{"prompt": ""}] * self._settings.behaviors_per_step)
        trainer: Any = GRPOTrainer(
            self._model,
            judged,
            private_names.on_one_gpu(config),
            blank,
            processing_class=self._tokenizer,
            rollout_func=rollout,
        )
        # Only now, since the trainer has just copied the starting model for its KL penalty.
        most = self._load("best").get("weaknesses", 0)
        saved = self._load("rl")
        done = saved.get("steps", 0)
        with suppress(_NothingLeft):
            _train(trainer, _Hooks(began, stepped))
        if not is_best:
            self._load("best")

    def export(self, folder: Path) -> None:
        with TemporaryDirectory() as draft:
            self._model.save_pretrained(
                draft, selected_adapters=["default"], save_embedding_layers=False
            )
            for file in Path(draft).glob("adapter_*"):
                write_whole(folder / file.name, file.read_bytes())

    def _common_settings(self) -> dict[str, Any]:
        return {
            "output_dir": str(self._folder),
            "learning_rate": self._settings.learning_rate,
            "seed": self._seed,
            "use_cpu": self._on_cpu,
            "bf16": False,  # the frozen weights are already as narrow as the hardware likes
            "activation_checkpointing": False,
            "ddp_find_unused_parameters": False,
            "save_strategy": "no",
            "logging_strategy": "no",
            "report_to": "none",
            "disable_tqdm": True,
        }

    def _save(self, name: str, **progress: Any) -> None:
        """As one file, so that a kill leaves the last one whole."""
        if self._processes.is_main_process:
            weights = peft.get_peft_model_state_dict(self._model, save_embedding_layers=False)
            torch.save({"weights": weights, **progress}, content := io.BytesIO())
            write_whole(self._folder / f"{name}.pt", content.getvalue())

    def _load(self, name: str) -> dict[str, Any]:
        if not (file := self._folder / f"{name}.pt").is_file():
            return {}
        try:
            saved: dict[str, Any] = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # torch raises whatever its unpickler meets
            raise InputError(f"{file} is damaged; delete it to learn that part anew") from None
        peft.set_peft_model_state_dict(self._model, saved["weights"])
        return saved


def _train(trainer: Any, hooks: _Hooks) -> None:
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.add_callback(hooks)
    trainer.train()
