"""Parses a question or an alert into a `Subject`: what a sweep should look at.

In goes an `Inquiry`. Out come the entities that it names, its place (cluster, namespace and
environment), its times and its symptom. Start at `subject.subject_of`. No model is used.

A question is split into clauses, each with a stance: stated, guessed or dismissed. So in "cart was
fine, maybe payment?" neither name counts as much as a reported failure.
"""
