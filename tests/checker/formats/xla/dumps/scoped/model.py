import jax
import jax.numpy as jnp
from layers import dense

def repeat(_, h):
    return jnp.sin(h.T)

def step(params, state):
    with jax.named_scope("encoder"):
        h = dense(params["w"], state)
    h = jax.lax.fori_loop(0, 3, repeat, h)
    return params["b"] * 2, h.sum(0), state + h

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
S = lambda *shape: jax.ShapeDtypeStruct(shape, jnp.float32)
jax.jit(step, donate_argnums=1).lower({"w": S(8, 8), "b": S(3)}, S(8, 8)).compile({"xla_dump_to": "out"})
