"""The instructions that estrin and clang execute for the same expanded function."""
