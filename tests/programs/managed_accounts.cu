// Unified memory: objects that hold pointers, shared by host and device with no copies.
#include <cstdio>
#include <cstring>

struct Managed {
    void* operator new(size_t size) {
        void* p;
        cudaMallocManaged(&p, size);
        return p;
    }
    void operator delete(void* p) { cudaFree(p); }
};

struct Account {
    char owner[7];
    bool overdrawn;
    long long cents;
    short years;
};

struct Bank : Managed {
    int count;
    Account* accounts;
    explicit Bank(int n) : count(n) { cudaMallocManaged(&accounts, n * sizeof(Account)); }
    ~Bank() { cudaFree(accounts); }
};

__managed__ int ratePercent = 3;
__device__ __managed__ int overdrawnCount;

__global__ void closeYear(Bank* bank) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < bank->count; i += gridDim.x * blockDim.x) {
        Account a = bank->accounts[i];
        a.cents += a.cents * ratePercent / 100 - 500;
        a.overdrawn = a.cents < 0;
        a.years++;
        if (a.overdrawn) atomicAdd(&overdrawnCount, 1);
        bank->accounts[i] = a;
    }
}

int main() {
    Bank* bank = new Bank(150);
    for (int i = 0; i < bank->count; i++) {
        Account& a = bank->accounts[i];
        memset(&a, 0, sizeof a);
        snprintf(a.owner, sizeof a.owner, "no%d", i % 1000);
        a.cents = 97LL * i;
    }
    for (int year = 1; year <= 3; year++) {
        overdrawnCount = 0;
        closeYear<<<2, 32>>>(bank);
        cudaDeviceSynchronize();
        printf("year %d at %d%%: %d overdrawn\n", year, ratePercent, overdrawnCount);
        ratePercent += 2;
        bank->accounts[0].cents += 700;
    }
    for (int i = 0; i < bank->count; i += 37) {
        const Account& a = bank->accounts[i];
        printf("%-6s %6lld after %d years%s\n", a.owner, a.cents, a.years, a.overdrawn ? " (overdrawn)" : "");
    }
    delete bank;
}
