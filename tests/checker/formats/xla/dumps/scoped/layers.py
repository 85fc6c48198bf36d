import jax

def dense(w, x):
    with jax.named_scope("dense"):
        return x @ w
