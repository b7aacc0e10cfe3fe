target_sources(het_runtime PRIVATE
  Api.cpp Csv.cpp Descriptors.cpp Dialect.cpp Files.cpp KeyValue.cpp Number.cpp Remote.cpp
  Scan.cpp Tiers.cpp Transfers.cpp Zoned.cpp)

# Kernels that read CSV include fast_float, so it is installed with our headers.
find_path(FAST_FLOAT_DIR fast_float.h PATH_SUFFIXES fast_float REQUIRED)
file(COPY ${FAST_FLOAT_DIR}/ DESTINATION ${PROJECT_BINARY_DIR}/include/het/storage/fast_float
     PATTERN fast_float_all.h EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/het/storage/fast_float
        DESTINATION include/het/storage)
