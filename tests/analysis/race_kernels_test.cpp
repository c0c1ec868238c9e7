#include "tests/analysis/twin_test.h"

// clang-format off
namespace blockscope::proof {
namespace {

const std::vector<Twins> racesWithinBlocks{
    {"LostUpdate", {.block = {2}}, R"(
        if (FIXED) atomicAdd(data, t + 1); else data[0] += t + 1;)",
     {"race error data 1"},
     "Threads 0 and 1 of block 0 both read data[0] and write it back at line 1, but nothing makes them take "
     "turns, so one update can be lost. Update the cell with an atomic*"},
    {"NeighbourInAnotherWarp", {.block = {64}}, R"(
        __shared__ int s[64];
        s[t] = t;
        if (FIXED) __syncthreads();
        data[t] = s[(t + 1) % 64];)",
     {"race error s 2,4"},
     "Thread * of block 0 reads s[*] at line 4 and thread * of block 0 writes it at line 2, but nothing orders "
     "the two: they are in different warps, with no barrier between them. Put __syncthreads() between the two "
     "steps."},
    {"LockStepDoesNotOrderLanes", {.block = {32}}, R"(
        __shared__ int s[32];
        s[t] = t;
        if (FIXED) __syncwarp();
        data[t] = s[t ^ 1];)",
     {"race error s 2,4"},
     "*: they are lanes of one warp, which need not run in step, with no barrier between them. *__syncwarp()*"},
    {"WarpSyncCoversOneWarp", {.block = {64}}, R"(
        __shared__ int s[64];
        s[t] = t;
        if (FIXED) __syncthreads(); else __syncwarp();
        data[t] = s[63 - t];)",
     {"race error s 2,4"}, "*; the __syncwarp() at line 3 covers one warp only. *"},
    {"WarpSyncCoversItsMask", {.block = {32}}, R"(
        __shared__ int s[32];
        s[t] = t;
        __syncwarp(FIXED ? ~0u : t < 16 ? 0xffffu : 0xffff0000u);
        data[t] = s[31 - t];)",
     {"race error s 2,4"}, "*; the __syncwarp() at line 3 leaves one of them out. *"},
    {"VolatileWarpSum", {.block = {32}}, R"(
        __shared__ volatile int s[64];
        s[t] = s[t + 32] = t;
        __syncthreads();
        for (int d = 16; d > 0; d /= 2) { int v = s[t + d]; if (FIXED) __syncwarp(); s[t] = v; if (FIXED) __syncwarp(); })",
     {"race warning s 4"}, "*: volatile makes an access neither atomic nor ordered, and they are lanes of one warp*"},
    {"SecondBarrierOfALoop", {.block = {64}}, R"(
        __shared__ int s[64];
        for (int round = 0; round < 3; ++round) {
            s[t] = round + t;
            __syncthreads();
            data[t] += s[63 - t];
            if (FIXED) __syncthreads();
        })",
     {"race error s 3,5"}, "* writes s[*] at line 3 and * reads it at line 5, *no barrier between them. *"},
    {"WordOverNeighbouringBytes", {.block = {64}}, R"(
        if (FIXED) ((char*)data)[t] |= 32; else data[t / 4] |= 32 << t % 4 * 8;)",
     {"race error data 1"}, "Threads * both read data[*] and write it back at line 1*"},
    {"OneElementOfAVector", {.block = {2}}, R"(
        if (t == 0) data[FIXED ? 4 : 3] = 7;
        if (t == 1) { int4 v = *(int4*)data; flag[0] = v.x + v.y + v.z + v.w; })",
     {"race error data 1,2"}, "*data[3] at line 1*"},
    {"FieldsOfACopiedStruct", {.block = {4}}, R"(
        struct Body { int x, y, speed; }; Body* bodies = (Body*)data; int pull = 0;
        for (int j = 0; j < 4; ++j) { Body other = bodies[j]; pull += FIXED ? other.x + other.y : other.speed; }
        bodies[t].speed = pull + t;)",
     {"race error data 2,3"}, "*no barrier between them*"},
    {"StructPassedByValueAndReference", {.block = {4}}, R"(
        struct alignas(16) Body { float4 place, speed; }; Body* bodies = (Body*)data;
        auto height = [](const Body& body) { return FIXED ? body.place.z : body.speed.z; };
        auto pull = [&](Body body) { return height(body) + body.place.x + body.speed.x; };
        bodies[t].speed.z = pull(bodies[3 - t]) + t;)",
     {"race error data 4"}, "*no barrier between them*"},
    {"ByteOfACopiedStruct", {.block = {4}}, R"(
        struct Cell { int age; char now, next, spare[2]; }; Cell* cells = (Cell*)data;
        Cell other = cells[3 - t];
        cells[t].next = other.age + (FIXED ? other.now : other.next) + t;)",
     {"race error data 2,3"}, "*no barrier between them*"},
    {"CopiedStructIndexedAtRunTime", {.block = {4}}, R"(
        struct Row { int cells[3]; }; Row* rows = (Row*)data; Row other = rows[3 - t];
        if (FIXED) __syncthreads();
        rows[t].cells[2] = other.cells[t % 3] + t;)",
     {"race error data 1,3"}, "*no barrier between them*"},
    {"GuessThatIsAlsoStored", {.block = {8}}, R"(
        int seen = FIXED ? atomicOr(data, 0) : data[0], guess; flag[t] = seen;
        do { guess = seen; seen = atomicCAS(data, guess, guess + 1); } while (seen != guess);)",
     {"race warning data 1,2"}, "*the read at line 1 may be stale. A stale guess does the compare-and-swap no harm*"},
    {"SwapWhoseResultIsIgnored", {.block = {8}}, R"(
        if (FIXED) atomicAdd(data, 1); else { int guess = data[0];
        atomicCAS(data, guess, guess + 1); })",
     {"race warning data 1,2"}, "*may be stale. The compare-and-swap at line 2 then changes nothing*"},
    {"TestBeforeAMaximum", {.block = {8}}, R"(
        if (FIXED || t + 1 > data[0])
            atomicMax(data, t + 1);)",
     {"race warning data 1,2"}, "*may be stale. A stale value does no harm if it only decides whether to try*"},
    {"SlotReadBeforeItIsTaken", {.block = {8}}, R"(
        int slot = FIXED ? atomicAdd(flag, 1) : flag[0];
        if (!FIXED) atomicAdd(flag, 1);
        data[t] = slot;)",
     {"race warning flag 1,2"}, "*may be stale. Use the value that the atomic at line 2 returns*"},
    {"WritesOfOneValue", {.block = {64}}, R"(
        if (FIXED) atomicExch(flag, 1); else flag[0] = 1;)",
     {"race warning flag 1"}, "* writes flag[0] at line 1 and * writes the same value there at line 1, *"},
    {"PlainLoadOfACounter", {.block = {64}}, R"(
        atomicAdd(flag, 1);
        if (FIXED) __syncthreads();
        data[t] = flag[0];)",
     {"race warning flag 1,3"}, "*: only one of them is atomic, and they are in different warps*"},
    {"EndedThreadsCountAsArrived", {.block = {96}}, R"(
        data[t] = t;
        if (t >= 40) return;
        if (FIXED) __syncthreads();
        flag[t] = data[t + 50];)",
     {"race error data 1,4"}, "*no barrier between them*"},
    {"CountedBarrierCoversItsWarps", {.block = {128}}, R"(
        data[t] = t;
        asm volatile("bar.sync %0, 64;" :: "r"(1 + t / 64) : "memory");
        flag[t] = data[t ^ (FIXED ? 32 : 64)];)",
     {"race error data 1,3"}, "*; the barrier at line 2 does not hold the second back for the first. *"},
    {"ProducerOverwritesAfterArriving", {.block = {64}}, R"(
        if (t < 32) {
            data[t] = 1;
            asm volatile("bar.arrive 1, 64;" ::: "memory");
            if (FIXED) asm volatile("bar.sync 2, 64;" ::: "memory");
            data[t] = 2;
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            flag[t] = data[t - 32];
            if (FIXED) asm volatile("bar.arrive 2, 64;" ::: "memory");
        })",
     {"race error data 5,8"}, "*; the barrier at line * does not hold the second back for the first. *"},
};

const std::vector<Twins> racesBetweenBlocks{
    {"BarrierCoversOneBlock", {.grid = {2}, .block = {32}}, R"(
        data[b * 32 + t] = t;
        __syncthreads();
        flag[b * 32 + t] = data[(FIXED ? b : 1 - b) * 32 + 31 - t];)",
     {"race error data 1,3"},
     "*: they are in different blocks; the barrier at line 2 covers one block only. Put the two steps in "
     "separate launches."},
    {"FenceMakesNoThreadWait", {.grid = {2}, .block = {1}}, R"(
        data[b] = b + 1;
        __threadfence();
        flag[b] = data[FIXED ? b : 1 - b];)",
     {"race error data 1,3"}, "*: they are in different blocks; the fence at line 2 makes no thread wait. *"},
    {"BlocksShareScratch", {.grid = {3}, .block = {32}}, R"(
        data[FIXED * b * 32 + t] = b;)",
     {"race error data 1"}, "*: they are in different blocks, which run in any order. Give each block its own cells*"},
    {"BlocksReadBackOneScratch", {.grid = {3}, .block = {32}}, R"(
        data[FIXED * b * 32 + t] = b;
        __syncthreads();
        flag[b * 32 + t] = data[FIXED * b * 32 + 31 - t];)",
     {"race error data 1", "race error data 1,3"}, "* Give each block its own cells of data."},
    {"AtomicOfBlockScope", {.grid = {2}, .block = {32}}, R"(
        if (FIXED) atomicAdd(data, 1); else atomicAdd_block(data, 1);)",
     {"race error data 1"}, "*, and the atomic at line 1 covers its own block only. Use an atomic of device scope*"},
    {"ResetInsideTheKernel", {.grid = {2}, .block = {32}}, R"(
        if (t == 0 && (FIXED || b == 0)) data[FIXED * b] = 0;
        __syncthreads();
        atomicAdd(data + FIXED * b, 1);)",
     {"race error data 1,3"}, "*: only one of them is atomic, and they are in different blocks; the barrier at line 2*"},
    {"DroppedResultObservesNothing", {.grid = {2}, .block = {1}}, R"(
        if (b == 0) { data[0] = 1; __threadfence(); atomicAdd(flag, 1); return; }
        if (FIXED) while (atomicAdd(flag, 0) == 0) {} else atomicAdd(flag, 1);
        __threadfence();
        data[1] = data[0];)",
     {"race error data 1,4"}, "*makes no thread wait*"},
    {"SignalWithNoFence", {.grid = {2}, .block = {1}}, R"(
        if (b == 0) { data[0] = 1; if (FIXED) __threadfence();
            atomicExch(flag, 1); return; }
        while (atomicAdd(flag, 0) == 0) {}
        if (FIXED) __threadfence(); data[1] = data[0];)",
     {"race error data 1,4"},
     "Thread 0 of block 0 writes data[0] at line 1 and thread 0 of block 1 reads it at line 4, but nothing orders "
     "the two: a signal passes through flag[0], with no fence on either side. Add __threadfence() before the "
     "signal is sent at line 2, and after it is read at line 3."},
    {"OnlyTheSenderFences", {.grid = {2}, .block = {1}}, R"(
        if (b == 0) { data[0] = 1; RELEASE(flag, 1); return; }
        while ((FIXED ? ACQUIRE(flag) : atomicAdd(flag, 0)) == 0) {}
        data[1] = data[0];)",
     {"race error data 1,3"}, "*no fence on the receiving side. Add __threadfence() after the signal is read at line 2."},
    {"OnlyTheReceiverFences", {.grid = {2}, .block = {1}}, R"(
        if (b == 0) { data[0] = 1; if (FIXED) __threadfence(); atomicExch(flag, 1); return; }
        while (ACQUIRE(flag) == 0) {}
        data[1] = data[0];)",
     {"race error data 1,3"}, "*no fence on the sending side. Add __threadfence() before the signal is sent at line 1."},
    {"FenceOfBlockScope", {.grid = {2}, .block = {1}}, R"(
        if (b == 0) { data[0] = 1;
            if (FIXED) __threadfence(); else __threadfence_block();
            atomicExch(flag, 1); return; }
        while (ACQUIRE(flag) == 0) {}
        data[1] = data[0];)",
     {"race error data 1,5"}, "*with only block scope at line 2, and they are in different blocks. Use device scope at line 2."},
    {"VolatileFlagBetweenFences", {.grid = {2}, .block = {1}}, R"(
        if (b == 0) { data[0] = 1; __threadfence(); if (FIXED) atomicExch(flag, 1); else *(volatile int*)flag = 1; return; }
        while ((FIXED ? atomicAdd(flag, 0) : *(volatile int*)flag) == 0) {}
        __threadfence(); data[1] = data[0];)",
     {"race warning flag 1,2"}, "*: volatile makes an access neither atomic nor ordered*acquire and release order*"},
    {"LockWithNoFence", {.grid = {3}, .block = {34}}, R"(
        while (atomicCAS(flag, 0, 1) != 0) {}
        if (FIXED) __threadfence();
        data[0] += 1;
        if (FIXED) __threadfence();
        atomicExch(flag, 0);)",
     {"race error data 3"}, "*through flag[0], with no fence on either side. *sent at line 5, and after it is read at line 1."},
    {"VolatileIsNoFenceForALock", {.grid = {3}, .block = {1}}, R"(
        while (atomicCAS(flag, 0, 1) != 0) {}
        if (FIXED) __threadfence();
        *(volatile int*)data += 1;
        if (FIXED) __threadfence();
        atomicExch(flag, 0);)",
     {"race warning data 3"}, "*through flag[0], with no fence on either side. *"},
    {"SignalIsAPlainStore", {.grid = {2}, .block = {1}}, R"(
        if (b == 0) { data[0] = 1; __threadfence();
            if (FIXED) atomicExch(flag, 1); else flag[0] = 1;
            return; }
        while (ACQUIRE(flag) == 0) {}
        data[1] = data[0];)",
     {"race error data 1,5", "race error flag 2,4"}, "*atomic*"},
    {"LastBlockSumsUp", {.grid = {5}, .block = {64}}, R"(
        __shared__ bool isLast;
        data[b * 64 + t] = t;
        if (FIXED) __threadfence();
        __syncthreads();
        if (t == 0) isLast = atomicAdd(flag, 1) == gridDim.x - 1;
        __syncthreads();
        if (!isLast) return;
        __threadfence();
        for (int i = t; i < gridDim.x * 64; i += 64) atomicAdd(flag + 1, data[i]);
        if (t == 0) flag[0] = 0;)",
     {"race error data 2,9"}, "*through flag[0], with no fence on the sending side. *sent at line 5."},
};

const auto raceName = [](const auto& row) { return row.param.name; };
INSTANTIATE_TEST_SUITE_P(WithinBlocks, TwinKernels, testing::ValuesIn(racesWithinBlocks), raceName);
INSTANTIATE_TEST_SUITE_P(BetweenBlocks, TwinKernels, testing::ValuesIn(racesBetweenBlocks), raceName);

} // namespace
} // namespace blockscope::proof
