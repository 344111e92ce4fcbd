"""What is known about the incident in a thread, and about past incidents.

Start at `timeline.py`, the single record of a thread that everything else here reads.

  - An incident is what one sweep found, if it named a suspect.
  - A symptom is the metric query that shows the problem.
  - A crossing is a time at which a symptom turned bad or normal.
  - An episode is a period from such a start to its end.
  - A verdict is what a person said about the cause: right, wrong or a correction.
  - A watch is a request to be told when the symptom recovers.
"""
