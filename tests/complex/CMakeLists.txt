weft_test(complex_vectors SOURCES test_vectors.c numbers.c DEVICES host simt cuda)
target_link_libraries(test_complex_vectors PRIVATE weft_vector_support)
