"""Grading paths with an unmasked model."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..context import Context
from ..models.engine import ModelSpec, Request
from .prompt import read_wording

LOWEST, HIGHEST = 1, 5
# A greedy judge ignores its seed, so the second opinion is sampled.
SECOND_SEED_TEMPERATURE = 0.7

_GRADE = {"type": "integer", "enum": list(range(LOWEST, HIGHEST + 1))}
SCHEMA = {
    "type": "object",
    "properties": {"soundness": _GRADE, "correctness": _GRADE},
    "required": ["soundness", "correctness"],
    "additionalProperties": False,
}


class Solution(NamedTuple):
    question: str
    path: str


class Grades(BaseModel):
    soundness: int = Field(ge=LOWEST, le=HIGHEST)
    correctness: int = Field(ge=LOWEST, le=HIGHEST)


class GradedExample(Grades):
    question: str
    path: str


class Rubric(BaseModel):
    model_config = ConfigDict(extra="forbid")

    instruction: str
    question: str = Field(pattern=r"\{path\}")
    examples: list[GradedExample]

    def request(self, solution: Solution, seed: int | None, max_tokens: int) -> Request:
        turns = [("system", self.instruction)]
        for example in self.examples:
            grades = json.dumps(example.model_dump(include=set(Grades.model_fields)))
            turns += [("user", self._ask(example)), ("assistant", grades)]
        turns.append(("user", self._ask(solution)))
        return Request(
            [{"role": role, "content": content} for role, content in turns],
            max_tokens=max_tokens,
            temperature=0 if seed is None else SECOND_SEED_TEMPERATURE,
            seed=seed or 0,
            schema=SCHEMA,
        )

    def _ask(self, given: Solution | GradedExample) -> str:
        return re.sub(r"\{(question|path)\}", lambda key: getattr(given, key[1]), self.question)


class Judge(BaseModel):
    model: ModelSpec = ModelSpec()
    # TOML that replaces parts of the default rubric.
    rubric: str = ""

    def wording(self) -> Rubric:
        return read_wording(Rubric, "judge", self.rubric)

    def grade(
        self, context: Context, stage: str, solutions: Sequence[Solution], seed: int | None = None
    ) -> dict[Solution, Grades]:
        """Each distinct solution is read once. One that got no readable grades is left out."""
        rubric, distinct = self.wording(), sorted(set(solutions))
        # The schema ends a reply after about 16 tokens; the rest is for models that think first.
        requests = [
            rubric.request(solution, None if seed is None else seed + number, max_tokens=1024)
            for number, solution in enumerate(distinct)
        ]
        grades = {}
        for solution, reply in zip(
            distinct, context.generate(stage, self.model, requests), strict=True
        ):
            try:
                grades[solution] = Grades.model_validate_json(reply.text)
            except ValidationError:
                continue
        return grades
