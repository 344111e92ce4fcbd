"""The LangGraph graph that runs one turn. Start at `builder.py`; `runner.py` runs it.

- `sweep` runs on a thread's first turn, and posts the findings.
- `agent` asks the model, which answers or calls tools.
- `tools` runs the calls that the budget allows, and stores each result as evidence.
- `force_answer` asks for an answer without tools, after the budget is spent or an empty reply.
- `direct` answers with code: a shortcut, or any question when there is no model.
- `rubric` checks the answer, sends it back once, and corrects what still fails.
"""
