"""Decorators for loops that allocate nothing, and so need no reference counting.

An `inner` or `inlined` loop cannot be called from Python, and compiles sooner for it. A `fused`
one may multiply and add with a single rounding.
"""

from functools import partial

from analogizer.compiled import compiled

_outer = partial(compiled, _nrt=False, no_cfunc_wrapper=True)
_inner = partial(_outer, no_cpython_wrapper=True)

loop = _outer()
inner_loop = _inner()
inlined = _inner(forceinline=True)
fused_loop = _outer(fastmath={"contract"})
fused_inner_loop = _inner(fastmath={"contract"})
