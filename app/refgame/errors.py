"""The one error that users are meant to read."""

from collections.abc import Iterable

MOST_PROBLEMS_SHOWN = 40


class InputError(Exception):
    """Bad input. Each problem names the file, the place and the fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(dict.fromkeys(problems))

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        lines = [f"- {problem}" for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if len(self.problems) > MOST_PROBLEMS_SHOWN:
            lines.append(f"- and {len(self.problems) - MOST_PROBLEMS_SHOWN} more")
        return "\n".join([f"{len(self.problems)} problems:", *lines])


def raise_problems(problems: Iterable[str]) -> None:
    """Report everything that is wrong at once, if anything is."""
    if found := list(problems):
        raise InputError(*found)
