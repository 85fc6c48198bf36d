memreuse_layer(diff memreuse_rules)
