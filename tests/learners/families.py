"""Columns of every sort as the engine holds them, for trying one family at a time."""

import numpy as np

from mbsplit_learners.completion.rows import Node, complete_rows
from mbsplit_learners.data.rows import gather_rows
from mbsplit_learners.local.bases import curves_of
from mbsplit_learners.local.scales import make_scale
from mbsplit_learners.local.table import SCORES
from mbsplit_learners.priors import Priors
from mbsplit_learners.problem import make_problem
from tests.learners.reference import full_space, random_design


class Columns:
    """A column of floats is a number, with four bins. One of integers is a category, unless it is among `ratings`."""

    def __init__(self, columns, ratings=(), condition="plain", vacancies=0, score=SCORES["adaptive"], priors=None):
        self.columns = columns = [np.asarray(column) for column in columns]
        weights, forced = random_design(condition, (len(columns), len(columns[0])))
        self.weights = np.ones(len(columns[0])) if weights is None else weights
        self.sent = np.ones((len(columns), len(columns[0])), bool) if forced is None else ~forced
        self.scales, codes, located = {}, np.zeros(self.sent.shape, np.uint8), {}
        for variable, column in enumerate(columns):
            if column.dtype.kind != "f":
                codes[variable] = column
                continue
            cuts = np.unique(np.quantile(column, [0.25, 0.5, 0.75], method="lower"))
            cuts = cuts[cuts < column.max()]
            self.scales[variable] = make_scale(column, weights, tuple(cuts))
            codes[variable] = np.searchsorted(cuts, column)
            located[variable] = self.scales[variable].positions(column).astype(np.float32)
        self.arities = codes.max(1).astype(np.int64) + 1
        self.positions = np.array([located.get(variable, each) for variable, each in enumerate(codes)], np.float32)
        rows, self.row_of = gather_rows(self.arities, codes, weights, forced, located)
        levels = {variable: np.arange(self.arities[variable], dtype=float) for variable in ratings}
        self.problem = make_problem(rows, score, priors or Priors(), 0, self.scales, levels)
        self.space = full_space(self.problem, vacancies=vacancies)
        self.models = self.space.models
        self.everyone = tuple(range(len(columns)))
        """The family in which the last column is the child of all the others."""

    def fit(self, family=None, table=True):
        """The shortest form, and its fitted model."""
        family = family or self.everyone
        form = self.models.form(family, table)
        return form, self.space.fitter.fit_columns(family, form)

    def counted(self, child=-1):
        """Each row's weight in a child's family."""
        return self.weights * self.sent[child]

    def features(self, variable, first, count):
        """[row, feature]: a run of a variable's basis."""
        curves = curves_of(self.models.bases, variable)[first : first + count]
        return np.column_stack([np.interp(self.positions[variable], np.arange(len(each)), each) for each in curves])

    def design(self, form):
        """[row, feature]: the constant, and each parent's term in a form of `everyone`."""
        terms = (self.features(parent, *term) for parent, term in enumerate(form.terms))
        return np.column_stack([np.ones(len(self.weights)), *terms])

    def logs(self, model):
        """Each row's log probability of the last column given the others, as a query would find it."""
        nodes = [Node((), None, int(states), self.scales.get(each)) for each, states in enumerate(self.arities)]
        nodes[-1] = Node(self.everyone[:-1], model, nodes[-1].states, nodes[-1].scale)
        return complete_rows(nodes, self.positions, None, 0).log_probabilities

    def misfit(self, model):
        """Minus the log likelihood."""
        return -self.counted() @ np.where(self.counted() > 0, self.logs(model), 0)
