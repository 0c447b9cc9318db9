"""Other ways to write a program: with tuples and unknown sizes, or with barriers for XLA."""

import random
import re
from dataclasses import dataclass, replace

from .builder import array
from .program import INTEGERS, Block, Op, tensor_type

TWINS = {"broadcast_in_dim": "dynamic_broadcast_in_dim", "reshape": "dynamic_reshape"}
TWINS |= {"iota": "dynamic_iota"}
# The twins of these take some of their attributes as operands.
LISTS = {
    "gather": ("dynamic_gather", ["slice_sizes"]),
    "pad": ("dynamic_pad", ["edge_padding_low", "edge_padding_high", "interior_padding"]),
    "slice": ("real_dynamic_slice", ["start_indices", "limit_indices", "strides"]),
}


@dataclass(eq=False)
class Spelt:
    number: int | str
    type: str

    def __str__(self):
        return f"%s{self.number}"


class Speller(random.Random):
    def __init__(self, program):
        super().__init__(program.seed)
        self.has_tuples, has_unknown, self.uses_topt = (self.random() < p for p in (0.3, 0.3, 0.4))
        has_unknown |= program.is_open
        # Every dimension with the size of this one is printed as a `?`.
        places = [(x, d) for x in program.body.arguments for d in range(x.rank) if x.shape[d] != 1]
        self.source, self.dimension = (places and has_unknown and self.choice(places)) or (None, 0)
        self.unknown = self.source and self.source.shape[self.dimension]
        self.uses_lists = self.unknown and self.random() < 0.5
        self.values, self.count, self.ops = {}, 0, []

    def new(self, type):
        self.count += 1
        return Spelt(self.count, type)

    def define(self, value):
        shape = ["?" if size == self.unknown else size for size in value.shape]
        self.values[value] = self.new(tensor_type(shape, value.element))
        return self.values[value]

    def add(self, name, operands, type, *attributes):
        result = self.new(type) if isinstance(type, str) else type
        self.ops.append(Op(name, operands, [result], ", ".join(attributes)))
        return result

    def nesting(self, positions):
        """The positions in order, some of them within further lists."""
        start = self.randint(0, len(positions))
        end = self.randint(start, len(positions))
        if self.random() < 0.6:
            return positions
        return [*positions[:start], self.nesting(positions[start:end]), *positions[end:]]

    def tuple_type(self, nesting, leaves):
        if isinstance(nesting, int):
            return leaves[nesting].type
        return f"tuple<{', '.join(self.tuple_type(part, leaves) for part in nesting)}>"

    def pack(self, nesting, leaves):
        if isinstance(nesting, int):
            return leaves[nesting]
        parts = [self.pack(part, leaves) for part in nesting]
        return self.add("tuple", parts, self.tuple_type(nesting, leaves))

    def unpack(self, whole, nesting, leaves):
        for index, part in enumerate(nesting):
            is_leaf = isinstance(part, int)
            result = leaves[part] if is_leaf else self.new(self.tuple_type(part, leaves))
            self.add("get_tuple_element", [whole], result, f"index = {index} : i32")
            if not is_leaf:
                self.unpack(result, part, leaves)

    def receive(self, values, nesting):
        """What to declare for `values`. Adds the ops that take a tuple apart."""
        leaves = [self.define(value) for value in values]
        if nesting is None:
            return leaves
        whole = self.new(self.tuple_type(nesting, leaves))
        self.unpack(whole, nesting, leaves)
        return [whole]

    def give(self, values, nesting):
        leaves = [self.values[value] for value in values]
        return leaves if nesting is None else [self.pack(nesting, leaves)]

    def maybe_nesting(self, values):
        return self.nesting(list(range(len(values)))) if self.has_tuples else None

    def size(self, size):
        """As a vector of one element."""
        type = "tensor<1xi32>"
        if size != self.unknown:
            return self.add("constant", [], type, f"value = dense<{size}> : {type}")
        return self.add("reshape", [self.measure("get_dimension_size", "i32")], type)

    def sizes(self, sizes):
        if not sizes:
            return self.add("constant", [], "tensor<0xi32>", "value = dense<> : tensor<0xi32>")
        parts = [self.size(size) for size in sizes]
        return self.add("concatenate", parts, f"tensor<{len(sizes)}xi32>", "dimension = 0 : i64")

    def measure(self, name, element):
        attribute = f"dimension = {self.dimension} : i64"
        return self.add(name, [self.values[self.source]], f"tensor<{element}>", attribute)

    def add_twin(self, name, operands, value, attributes=""):
        """The op that takes the shape of its result as an operand."""
        if self.uses_topt and name != "iota":
            size = self.measure("topt.dimension_size", "i64")
            operands = operands + [size] * value.shape.count(self.unknown)
            name = "topt.dynamic_" + name.partition("_")[0]
            self.add(name, operands, self.define(value), attributes.removeprefix("broadcast_"))
            return
        self.add(TWINS[name], [*operands, self.sizes(value.shape)], self.define(value), attributes)

    def add_with_lists(self, op):
        twin, names = LISTS[op.name]
        operands, attributes = self.give(op.operands, None), op.attributes
        for name in names:
            found = re.search(rf"(?:, )?{name} = array<i64: (.*?)>", attributes)
            operands.append(self.sizes([int(entry) for entry in found[1].split(",")]))
            attributes = attributes.replace(found[0], "")
        if op.name == "pad":
            operands[-2] = self.hide(operands[-2], op.results[0].rank)
        self.add(twin, operands, self.define(op.results[0]), attributes)

    def hide(self, amounts, count):
        """The same amounts, computed from the unknown size."""
        type = f"tensor<{count}xi32>"
        bound = self.add("add", [amounts, self.sizes([self.unknown] * count)], type)
        return self.add("minimum", [amounts, bound], type)

    def add_generator(self, op):
        state, bits = op.results
        static_state = self.add("reshape", self.give(op.operands, None), state.type)
        operands = [static_state, self.sizes(bits.shape)]
        target = 'call_target_name = "stablehlo.dynamic_rng_bit_generator"'
        results = [self.new(state.type), self.define(bits)]
        self.ops.append(Op("custom_call", operands, results, f"{target}, {op.attributes}"))
        self.define_from_static(state, results[0])

    def add_static(self, op):
        results = [self.new(value.type) for value in op.results]
        self.ops.append(replace(op, operands=self.give(op.operands, None), results=results))
        for value, result in zip(op.results, results, strict=True):
            self.define_from_static(value, result)

    def define_from_static(self, value, result):
        self.values[value] = result
        if self.unknown in value.shape:
            dimensions = array("broadcast_dimensions", range(value.rank))
            self.add_twin("broadcast_in_dim", [result], value, dimensions)

    def spell_op(self, op):
        if op.name == "rng_bit_generator":
            return self.add_generator(op) if self.unknown else self.add_static(op)
        if op.name == "constant":
            return self.add_static(op)
        if op.name in LISTS and self.unknown in op.operands[0].shape and self.uses_lists:
            return self.add_with_lists(op)
        if op.name in TWINS and self.unknown in op.results[0].shape:
            operands = self.give(op.operands, None)
            return self.add_twin(op.name, operands, op.results[0], op.attributes)
        passes_on = op.name in ("while", "optimization_barrier")
        takes_tuples = passes_on or op.name in ("if", "case", "func.call")
        outputs = self.maybe_nesting(op.results) if takes_tuples else None
        inputs = outputs if passes_on else None
        operands = self.give(op.operands, inputs)
        regions = [
            self.spell_block(region, inputs, None if passes_on and index == 0 else outputs)
            for index, region in enumerate(op.regions)
        ]
        spelt = replace(op, operands=operands, regions=regions)
        self.ops.append(spelt)
        spelt.results = self.receive(op.results, outputs)

    def spell_block(self, block, inputs, outputs):
        outer, self.ops = self.ops, []
        arguments = self.receive(block.arguments, inputs)
        for op in block.ops:
            self.spell_op(op)
        spelt = Block(arguments, self.ops, self.give(block.results, outputs))
        self.ops = outer
        return spelt


def respelt(program):
    """It takes the same arguments and gives the same results, as a tuple stands for its elements."""
    speller, body = Speller(program), program.body
    nestings = speller.maybe_nesting(body.arguments), speller.maybe_nesting(body.results)
    return replace(program, body=speller.spell_block(body, *nestings))


def spell_division_by_zero(op):
    """The XLA of JAX 0.12 folds the integers x / x and 0 / x, even where x is 0."""
    (result,), divisor = op.results, op.operands[1]
    quotient, ones = (Spelt(f"{result.number}_{name}", result.type) for name in ("q", "ones"))
    nonzero = Spelt(f"{result.number}_nonzero", tensor_type(result.shape, "i1"))
    return [
        replace(op, results=[quotient]),
        Op("convert", [divisor], [nonzero]),
        Op("not", [divisor], [ones]),
        Op("select", [nonzero, quotient, ones], [result]),
    ]


def with_barriers(program):
    """XLA joins two dynamic slices without clamping the second, unless a barrier parts them."""

    def part(block):
        ops = []
        for op in block.ops:
            ops.append(replace(op, regions=[part(region) for region in op.regions]))
            if op.name == "divide" and op.results[0].element in INTEGERS:
                ops[-1:] = spell_division_by_zero(op)
            elif op.name in ("dynamic_slice", "gather"):
                ops[-1].results = [Spelt(op.results[0].number, op.results[0].type)]
                ops.append(Op("optimization_barrier", ops[-1].results, op.results))
        return replace(block, ops=ops)

    return replace(program, body=part(program.body))
