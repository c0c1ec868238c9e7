spmv/kernels.cu spmv/csr.cpp -Ispmv -DGRID_SIDE=9 --std c++17
