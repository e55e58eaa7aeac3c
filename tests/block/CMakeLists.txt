weft_test(blocks SOURCES test_blocks.c numbers.c DEVICES host simt cuda)
weft_test(block_products SOURCES test_products.c numbers.c DEVICES host simt cuda)
weft_test(block_operators SOURCES test_operators.c numbers.c DEVICES host simt cuda)
