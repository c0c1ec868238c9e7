// A miniature Thrust: an owning device vector, and algorithms that take functors.
#include <cstdio>
#include <stdexcept>
#include <utility>
#include <vector>

namespace mini {

inline void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

template <typename T>
class DeviceVector {
public:
    explicit DeviceVector(std::size_t size) : size_(size) { check(cudaMalloc(&data_, size * sizeof(T))); }
    explicit DeviceVector(const std::vector<T>& host) : DeviceVector(host.size()) {
        check(cudaMemcpy(data_, host.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
    }
    DeviceVector(DeviceVector&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}
    ~DeviceVector() { cudaFree(data_); }

    T operator[](std::size_t i) const {
        T value;
        check(cudaMemcpy(&value, data_ + i, sizeof(T), cudaMemcpyDeviceToHost));
        return value;
    }
    T* data() const { return data_; }
    std::size_t size() const { return size_; }

private:
    T* data_ = nullptr;
    std::size_t size_;
};

namespace detail {

template <typename In, typename Out, typename F>
__global__ void transform(const In* in, Out* out, std::size_t n, F f) {
    if (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
        out[i] = f(in[i]);
}

template <typename T, typename Op>
__global__ void reduce(const T* in, std::size_t n, T identity, Op op, T* out) {
    extern __shared__ __align__(8) unsigned char raw[];
    T* lanes = reinterpret_cast<T*>(raw);
    T value = identity;
    for (std::size_t i = threadIdx.x; i < n; i += blockDim.x)
        value = op(value, in[i]);
    lanes[threadIdx.x] = value;
    for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride)
            lanes[threadIdx.x] = op(lanes[threadIdx.x], lanes[threadIdx.x + stride]);
    }
    if (threadIdx.x == 0)
        *out = lanes[0];
}

} // namespace detail

template <typename Out, typename In, typename F>
DeviceVector<Out> transform(const DeviceVector<In>& in, F f) {
    DeviceVector<Out> out(in.size());
    detail::transform<<<(in.size() + 63) / 64, 64>>>(in.data(), out.data(), in.size(), f);
    check(cudaPeekAtLastError());
    return out;
}

template <typename T, typename Op>
T reduce(const DeviceVector<T>& in, T identity, Op op) {
    DeviceVector<T> out(1);
    detail::reduce<<<1, 64, 64 * sizeof(T)>>>(in.data(), in.size(), identity, op, out.data());
    return out[0];
}

} // namespace mini

template <int Degree>
struct Polynomial {
    double coefficients[Degree + 1];
    __device__ double operator()(short x) const {
        double y = 0;
        for (double c : coefficients)
            y = y * x + c;
        return y;
    }
};
struct Plus {
    template <typename T> __device__ T operator()(T a, T b) const { return a + b; }
};
struct Least {
    template <typename T> __device__ T operator()(T a, T b) const { return b < a ? b : a; }
};

int main() try {
    std::vector<short> xs;
    for (short x = -75; x < 75; ++x)
        xs.push_back(x);
    const mini::DeviceVector<short> x(xs);
    const auto y = mini::transform<double>(x, Polynomial<2>{{0.5, -7, 3}});
    std::printf("sum of x %d, least x %d\n", mini::reduce<short>(x, 0, Plus{}), mini::reduce<short>(x, 999, Least{}));
    std::printf("sum of y %.1f, least y %.1f\n", mini::reduce(y, 0.0, Plus{}), mini::reduce(y, 1e9, Least{}));
    mini::DeviceVector<char> tooLarge(std::size_t{1} << 50);
} catch (const std::runtime_error& error) {
    std::printf("a petabyte: %s\n", error.what());
}
// expect: invalid-call, from the allocation that is too large on purpose
