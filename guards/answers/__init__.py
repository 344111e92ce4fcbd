"""Checks the model's answer against the thread's evidence. Start at `rubric.review`.

In go the answer's text and a `CheckContext`. Out comes a `Review`: the corrected text, and the
problems to send back to the model for its one rewrite. Each check yields `Edit`s.

  - A reading is the result of one query. Evidence is a stored reading with an ID such as `e3`.
  - A marker is a citation of evidence, written `[e3]`.
  - A figure is a number with its unit. A passage is the paragraph or list item that holds it.
  - An origin is a kind of telemetry: metrics, traces, logs or the cluster.
  - The brief is what code told the model besides tool results, such as the sweep's findings.

The checks cover figures, names and claims of health or action. They do not check reasoning.
"""
