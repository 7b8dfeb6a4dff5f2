"""Seeded nests of branches and loops around sub-group ops, against a model of one sub-group."""

import os
import random
from itertools import count

import numpy as np
import pytest
from backend.harness import ROUTES, Kernels, device_for
from backend.model import module

LANES = np.arange(32)
LEAVES = [
    ("%R, %V = gpu.shuffle xor %X, %c3, %c32 : i32", lambda x: x[LANES ^ 3]),
    ("%R, %V = gpu.shuffle idx %X, %c1, %c32 : i32", lambda x: np.full_like(x, x[1])),
    (
        "%R = gpu.subgroup_reduce add %X : (i32) -> i32",
        lambda x: np.full_like(x, x.sum(dtype="u4")),
    ),
    ("%R = arith.muli %X, %c3 : i32", lambda x: 3 * x),
]
TURNS = """%V = gpu.subgroup_reduce xor %X : (i32) -> i32
    %T = arith.remui %V, %c3 : i32"""
IF = """%C = arith.cmpi eq, %T, %c1 : i32
    %R = scf.if %C -> i32 { FIRST } else { SECOND }"""
FOR = "%R = scf.for %C = %c0 to %T step %c1 iter_args(%A = %X) -> i32 : i32 { FIRST }"


def steps(rng, names, given, depth):
    """Some ops on a value: their text, the name of their result, and a model of them."""
    texts, functions = [], []
    for _ in range(rng.randint(1, 2)):
        text, result, function = step(rng, names, given, depth)
        given = f"%v{next(names)}"
        texts.append(f"{text}\n{given} = arith.addi {result}, %own : i32")
        functions.append(function)

    def model(x):
        for function in functions:
            x = function(x) + LANES.astype("u4")
        return x

    return "\n".join(texts), given, model


def step(rng, names, given, depth):
    own = {"%X": given} | {f"%{letter}": f"%v{next(names)}" for letter in "ACRTV"}
    if depth == 0 or rng.random() < 0.2:
        text, model = rng.choice(LEAVES)
    else:
        is_loop = rng.random() < 0.5
        text, arms = f"{TURNS}\n{FOR if is_loop else IF}", []
        for key in "FIRST", "SECOND":
            inner, result, arm = steps(rng, names, own["%A"] if is_loop else given, depth - 1)
            text = text.replace(key, f"\n{inner}\nscf.yield {result} : i32\n")
            arms.append(arm)

        def model(x):
            turns = np.bitwise_xor.reduce(x) % 3
            for _ in range(turns if is_loop else 1):
                x = arms[0 if is_loop or turns == 1 else 1](x)
            return x

    for key, name in own.items():
        text = text.replace(key, name)
    return text, own["%R"], model


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNVET_RANDOM_KERNELS", 3))))
def test_sub_groups_go_their_own_ways(seed, route):
    body, result, model = steps(random.Random(seed), count(), "%x", 2)
    size = [128, 32, 96][seed % 3]
    stated = f"attributes {{known_block_size = array<i32: {size}, 1, 1>}}" if seed % 3 else ""
    constants = "\n".join(f"%c{n} = arith.constant {n} : i32" for n in (0, 1, 3, 32))
    text = f"""gpu.func @k(%data: memref<?xi32>) kernel {stated} {{
      {constants}
      %i = gpu.global_id x
      %lane = gpu.lane_id
      %own = arith.index_cast %lane : index to i32
      %x = memref.load %data[%i] : memref<?xi32>
      {body}
      memref.store {result}, %data[%i] : memref<?xi32>
      gpu.return
    }}"""
    x = np.random.default_rng(seed).integers(0, 2**32, 4 * size, np.uint32)
    [out] = Kernels(module([text])).run("k", x, grid=4, block=size, device=device_for(route))
    np.testing.assert_array_equal(out, np.concatenate(list(map(model, x.reshape(-1, 32)))))
