from ._column import JudgeColumn as JudgeColumn
from ._column import judge_results as judge_results
from ._judge import Judge as Judge
