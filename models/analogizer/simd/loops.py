"""Decorators for loops that allocate nothing, and so need no reference counting.

Only a `loop` can be called from Python.
"""

from analogizer.compiled import compiled

loop = compiled(_nrt=False, no_cfunc_wrapper=True)
inner_loop = compiled(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
inlined = compiled(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)
