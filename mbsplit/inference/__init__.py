"""Inference: one question at a time, or the same question of many rows."""

from mbsplit.inference.contraction import joint
from mbsplit.inference.questions import query
from mbsplit.inference.rows import log_likelihood, posterior
from mbsplit.model.answer import Answer

__all__ = ["Answer", "joint", "log_likelihood", "posterior", "query"]
