"""Makes a failing program smaller while it still fails."""

from dataclasses import replace

from .program import Block, walk


def rebuilt(block, substitutes, live):
    """A copy of `block` with values substituted, and only the ops that lead to `live` ones."""
    results = [substitutes.get(value, value) for value in block.results]
    live.update(results)
    ops = []
    for op in reversed(block.ops):
        if live.intersection(op.results):
            regions = [rebuilt(region, substitutes, live) for region in op.regions]
            operands = [substitutes.get(value, value) for value in op.operands]
            live.update(operands)
            ops.append(replace(op, operands=operands, regions=regions))
    return Block(block.arguments, ops[::-1], results)


def without_dead_code(program, substitutes=None, **changes):
    live = set()
    body = rebuilt(replace(program.body, **changes), substitutes or {}, live)
    body.arguments = [value for value in body.arguments if value in live]
    return replace(program, body=body)


def size(program):
    return 2 * sum(1 for _ in walk(program.body)) + len(program.body.results)


def variants(program):
    """Smaller programs, whose values keep their bounds."""
    body = program.body
    for value in [value for op in body.ops for value in op.results if value.settled]:
        yield without_dead_code(program, results=[value])
    for index in range(len(body.results) if len(body.results) > 1 else 0):
        yield without_dead_code(program, results=body.results[:index] + body.results[index + 1 :])
    for op in reversed([op for op in walk(body) if not op.essential]):
        for value in [value for value in op.results if value.settled]:
            for operand in op.operands:
                if operand.type == value.type and operand.settled and operand.bound <= value.bound:
                    yield without_dead_code(program, {value: operand})
            argument = replace(value, number=value.number + 10_000)
            arguments = [*body.arguments, argument]
            yield without_dead_code(program, {value: argument}, arguments=arguments)


def shrink(program, fails):
    tried = set()
    while True:
        for variant in variants(program):
            if size(variant) < size(program) and (text := variant.text()) not in tried:
                tried.add(text)
                if fails(variant):
                    program = variant
                    break
        else:
            return program
