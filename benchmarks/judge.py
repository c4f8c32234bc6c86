"""Score a bot's replies against the prompts and the answers that people gave to them.

Usage: python benchmarks/judge.py CORPUS.jsonl[.gz] PROMPTS.jsonl REPLIES.txt
REPLIES has one line per prompt, empty for silence. Needs torch and transformers.

topic       cosine of reply and prompt, less the mean cosine with all prompts (0 = chance)
answer      the same against the person's answer, which the bot never sees
perplexity  under distilgpt2; lower reads better
echo        mean share of a reply's words that stand in its prompt
asks_back   share of the prompts with a question mark whose reply has one too
copied      share of replies that are a whole learned message of 6+ words, or hold 13 words of one
"""

import gzip
import json
import math
import sys
from pathlib import Path

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
READER = "distilbert/distilgpt2"
WHOLE_MESSAGE_WORDS = 6
COPIED_RUN_WORDS = 13


def read_rows(path: str) -> list[dict[str, str]]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def embed(*groups: list[str]) -> list[torch.Tensor]:
    tokenizer, model = AutoTokenizer.from_pretrained(EMBEDDER), AutoModel.from_pretrained(EMBEDDER)

    def batch(texts: list[str]) -> torch.Tensor:
        tokens = tokenizer(texts, padding=True, truncation=True, max_length=96, return_tensors="pt")
        summed = (model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(summed, dim=1)

    return [torch.cat([batch(g[i : i + 16]) for i in range(0, len(g), 16)]) for g in groups]


def above_chance(replies: torch.Tensor, targets: torch.Tensor) -> float:
    cosines = replies @ targets.T
    return float(cosines.diag().mean() - cosines.mean())


def perplexity(texts: list[str]) -> float:
    tokenizer = AutoTokenizer.from_pretrained(READER)
    model = AutoModelForCausalLM.from_pretrained(READER)
    loss = count = 0.0
    for text in texts:
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"][:64]]])
        loss += float(model(ids, labels=ids).loss) * (ids.shape[1] - 1)
        count += ids.shape[1] - 1
    return math.exp(loss / count)


def quotable(text: str) -> set[tuple[str, ...]]:
    """The word sequences of a text that no reply may repeat."""
    words = tuple(text.lower().split())
    runs = {words[i : i + COPIED_RUN_WORDS] for i in range(len(words) - COPIED_RUN_WORDS + 1)}
    return runs | ({words} if len(words) >= WHOLE_MESSAGE_WORDS else set())


def echo(reply: str, prompt: str) -> float:
    words, asked = reply.lower().split(), set(prompt.lower().split())
    return sum(word in asked for word in words) / max(len(words), 1)


@torch.no_grad()
def judge(corpus: list[str], pairs: list[dict[str, str]], replies: list[str]) -> dict[str, float]:
    prompts, answers = [p["prompt"] for p in pairs], [p["answer"] for p in pairs]
    spoken = [reply for reply in replies if reply.strip()]
    if not spoken:
        sys.exit("every reply is empty")
    said = set().union(*map(quotable, spoken))
    copied = {run for text in corpus for run in quotable(text) & said}
    to_questions = [reply for reply, prompt in zip(replies, prompts, strict=True) if "?" in prompt]
    reply_vectors, prompt_vectors, answer_vectors = embed(replies, prompts, answers)
    return {
        "topic": above_chance(reply_vectors, prompt_vectors),
        "answer": above_chance(reply_vectors, answer_vectors),
        "perplexity": perplexity(spoken),
        "echo": sum(map(echo, replies, prompts)) / len(replies),
        "asks_back": sum("?" in reply for reply in to_questions) / max(len(to_questions), 1),
        "copied": sum(bool(quotable(reply) & copied) for reply in spoken) / len(replies),
        "silent": 1 - len(spoken) / len(replies),
        "distinct": len(set(spoken)) / len(spoken),
        "words": sum(len(reply.split()) for reply in spoken) / len(spoken),
    }


def main(corpus_path: str, prompts_path: str, replies_path: str) -> None:
    pairs = read_rows(prompts_path)
    replies = Path(replies_path).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    if len(replies) != len(pairs):
        sys.exit(f"{len(replies)} replies for {len(pairs)} prompts")
    scores = judge([row["text"] for row in read_rows(corpus_path)], pairs, replies)
    print(json.dumps({name: round(score, 3) for name, score in scores.items()}))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
