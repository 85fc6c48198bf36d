memreuse_test(server_history memreuse_store)
memreuse_postgres_test(server_history *)
