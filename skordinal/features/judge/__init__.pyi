from ._column import JudgeColumn as JudgeColumn
from ._judge import Judge as Judge
