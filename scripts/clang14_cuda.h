/* What CUDA 12 has and Clang 14's own CUDA headers lack, so that clang-tidy can parse kernels. */
#pragma clang system_header

template <typename T> __device__ T __reduce_add_sync(unsigned lanes, T value);
template <typename T> __device__ T __reduce_and_sync(unsigned lanes, T value);
template <typename T> __device__ T __reduce_max_sync(unsigned lanes, T value);
template <typename T> __device__ T __reduce_min_sync(unsigned lanes, T value);
template <typename T> __device__ T __reduce_or_sync(unsigned lanes, T value);
