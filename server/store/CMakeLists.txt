find_package(OpenSSL REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_package(SQLiteCpp REQUIRED)

file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/migrations/*.sql)
memreuse_embed_texts(migrations ${migrations})
memreuse_layer(store memreuse_history SQLiteCpp SQLite::SQLite3 OpenSSL::Crypto Threads::Threads)
