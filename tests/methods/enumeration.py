"""The slow and obvious way to a network's distribution."""

import numpy as np


def joint(network, without=()):
    """The product of the tables, bar those `without`, with an axis for each variable in the network's order."""
    axis = {name: index for index, name in enumerate(network.variables)}
    product = np.ones([len(variable.states) for variable in network.variables.values()])
    for name, variable in network.variables.items():
        if name not in without:
            family = [axis[member] for member in (*variable.parents, name)]
            product = np.einsum(product, range(len(axis)), variable.table, family, range(len(axis)))
    return product
