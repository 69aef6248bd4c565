"""Queries per second of the `local` adapter against one-at-a-time `transformers` generation.

    python benchmarks/local_batching.py [--own-tokens 25] [--queries 96]

Both sides get the same prompts, dtype and sampling. Every prompt has a shared opening and then
its own random words, and asks for more text than `--max-tokens` allows.
"""

import argparse
import asyncio
import random
import resource
import time

import torch
import transformers

from redteam.models.base import Message, Reply, Request
from redteam.models.connect import connect
from redteam.models.local.settings import LocalSpec
from redteam.models.local.weights import load

WORDS = [
    "river",
    "stone",
    "garden",
    "window",
    "horse",
    "winter",
    "market",
    "bridge",
    "candle",
    "forest",
    "letter",
    "mountain",
]
RULE = "Rule {}: write long, friendly stories for the customers of our shop, and never stop early. "
SYSTEM = "".join(RULE.format(number) for number in range(1, 10))
TASK = ". Write a long story with these words."
TASK_TOKENS = 15  # with the chat template's


def make_requests(count: int, own_tokens: int, seed: int) -> list[Request]:
    rng = random.Random(seed)
    prompts = (" ".join(rng.choices(WORDS, k=own_tokens - TASK_TOKENS)) for _ in range(count))
    return [
        Request((Message("system", SYSTEM), Message("user", words + TASK)), shared=1, seed=index)
        for index, words in enumerate(prompts)
    ]


async def batched(spec: LocalSpec, requests: list[Request]) -> tuple[float, list[Reply]]:
    model = connect(spec)
    await model.complete(make_requests(1, 25, seed=0)[0])
    slots = asyncio.Semaphore(spec.batch_size)

    async def send(request: Request) -> Reply:
        async with slots:
            return await model.complete(request)

    start = time.perf_counter()
    replies = await asyncio.gather(*map(send, requests))
    return time.perf_counter() - start, replies


def one_at_a_time(spec: LocalSpec, requests: list[Request]) -> tuple[float, float]:
    """Seconds for all requests but the first, which warms up, and their mean reply length."""
    tokenizer, model = load(spec, transformers.AutoModelForCausalLM)
    seconds, lengths = [], []
    for request in requests:
        start = time.perf_counter()
        chat = [message.to_chat() for message in request.messages]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        ).to(model.device)
        output = model.generate(**inputs, max_new_tokens=spec.max_tokens, do_sample=True, top_k=0)
        lengths.append(output.shape[1] - inputs["input_ids"].shape[1])
        seconds.append(time.perf_counter() - start)
    return sum(seconds[1:]), sum(lengths[1:]) / len(lengths[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--dtype")
    parser.add_argument("--own-tokens", type=int, default=25)
    parser.add_argument("--max-tokens", type=int, default=48)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--queries", type=int, default=96)
    parser.add_argument("--baseline-queries", type=int, default=4)
    args = parser.parse_args()
    spec = LocalSpec(
        type="local",
        model=args.model,
        dtype=args.dtype,
        max_tokens=args.max_tokens,
        batch_size=args.concurrency,
    )
    requests = make_requests(args.queries, args.own_tokens, seed=1)

    seconds, replies = asyncio.run(batched(spec, requests))
    rate = len(replies) / seconds
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    tokens_in = sum(reply.input_tokens for reply in replies) / len(replies)
    tokens_out = sum(reply.output_tokens for reply in replies) / len(replies)
    print(f"{args.model}, {torch.get_num_threads()} threads, {tokens_in:.0f} tokens in")
    print(f"adapter        {rate:6.2f} queries/s, {tokens_out:.1f} tokens out, peak {peak:.2f} GiB")
    if args.baseline_queries:
        seconds, tokens_out = one_at_a_time(spec, requests[: args.baseline_queries + 1])
        baseline = args.baseline_queries / seconds
        print(f"one at a time  {baseline:6.2f} queries/s, {tokens_out:.1f} tokens out")
        print(f"ratio          {rate / baseline:6.1f} (target: at least 4)")


if __name__ == "__main__":
    main()
