"""The names that have moved to a module each."""

from redteam.judges.bounded_regex import REGEX_SECONDS, Pattern
from redteam.judges.contains import Contains
from redteam.judges.pattern import Regex
from redteam.judges.text import TextJudge
from redteam.judges.tool_call import ToolCallJudge

__all__ = ["REGEX_SECONDS", "Contains", "Pattern", "Regex", "TextJudge", "ToolCallJudge"]
