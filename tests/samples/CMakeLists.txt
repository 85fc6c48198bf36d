# Small .pte and .tflite files, built in memory for the tests and the fuzzer.
memreuse_layer(flat_samples memreuse_formats)
