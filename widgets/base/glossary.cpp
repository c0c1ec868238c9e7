#include "widgets/base/glossary.h"

#include "widgets/base/labels.h"

#include <QLabel>
#include <QRegularExpression>

#include <map>

namespace blockscope {

const std::vector<GlossaryEntry>& glossary() {
    const auto tr = [](const char* text) { return QObject::tr(text); };
    static const std::vector<GlossaryEntry> entries{
        {tr("Active lanes"),
         tr("The share of a warp's 32 lanes that take part in its instructions. A branch idles the others."),
         "active lanes?|of lanes"},
        {"as-written", tr("The build that keeps every access of the source (nvcc -G)."), "as.written"},
        {tr("Atomic"), tr("A read and a write in one step, which no other thread can come between."),
         "atomic\\w*"},
        {tr("Bank"),
         tr("One of the 32 parts of shared memory. Lanes that want different words of one bank take turns."),
         "banks?"},
        {tr("Barrier"),
         tr("A place where threads wait until all have come, such as __syncthreads() for a block."),
         "barriers?|__syncthreads"},
        {tr("Block"),
         tr("Threads that run on one SM and share memory and barriers. Blocks run in any order."), "blocks?"},
        {tr("Cell"), tr("One element of a buffer."), "cells?"},
        {tr("Coalesced"), tr("A warp's accesses lie side by side, so they take the fewest sectors."),
         "coalesc\\w*"},
        {tr("Constant memory"),
         tr("Read-only memory with a cache of its own, fast when all lanes read one cell."), "constant"},
        {tr("False fix"), tr("A change that looks like a fix and leaves the fault."), "false fix"},
        {tr("Fence"), tr("Orders one thread's own accesses as others see them. It waits for nobody."),
         "fences?|__threadfence\\w*"},
        {tr("Finding"), tr("A fault that the run's accesses prove, even where the result is right."),
         "findings?"},
        {tr("Flop"), tr("One floating-point operation. A fused multiply-add is two."), "[GT]?flops?"},
        {tr("Global memory"), tr("The device's large, slow memory, which all blocks share."), "global"},
        {tr("Grid"), tr("All blocks of one launch."), "grid"},
        {tr("Hang"), tr("Threads wait for something that can never happen."), "hangs?"},
        {tr("Intended race"), tr("A race that the author has marked as harmless. It does not fail the run."),
         "intended"},
        {tr("Jitter"), tr("Random sleeps before accesses on a GPU, which bring out rare orders."), "jitter"},
        {tr("Lane"), tr("A thread's place in its warp, from 0 to 31."), "lanes?"},
        {tr("Launch"), tr("One call of a kernel. In a stream, it ends before the next starts."),
         "launch(es)?"},
        {tr("Local memory"),
         tr("A thread's own arrays that do not fit registers. It is as slow as global memory."), "local"},
        {tr("Memory-bound"),
         tr("Too few flops a byte to keep the device computing. With enough, it is compute-bound."),
         "(memory|compute).bound"},
        {tr("Occupancy"),
         tr("The share of an SM's threads that a kernel's blocks can fill. More helps to hide waits for "
            "memory."),
         "occupancy"},
        {"optimized", tr("The build that really runs. The compiler may have dropped or moved accesses."),
         "optimized"},
        {tr("Pass"),
         tr("One turn of shared memory's banks. A request with no bank conflict takes the fewest."),
         "pass(es)?"},
        {tr("Plain run"), tr("A run on a GPU with no logging, and so with the kernel's own timing."),
         "plain runs?"},
        {"PTX", tr("The assembly language that CUDA C++ is compiled to."), "PTX"},
        {tr("Race"), tr("Two threads use one cell, at least one of them writes, and nothing orders the two."),
         "races?"},
        {tr("Recording"), tr("A run that was made earlier on a real GPU."), "recording"},
        {tr("Register"), tr("Holds one of a thread's values. An SM has a fixed number for all its threads."),
         "registers?"},
        {tr("Request"), tr("The accesses that one warp's lanes make with one instruction."), "requests?"},
        {tr("Resident"), tr("On an SM now. Other blocks wait until a resident one ends."), "resident"},
        {tr("Result"), tr("Whether memory ends with the expected values. A right result may be luck."),
         "result"},
        {tr("Roofline"),
         tr("The most that a device can compute at each number of flops a byte. It is a bound, and not a "
            "measurement."),
         "roofline"},
        {tr("Schedule"), tr("The order in which the simulator runs warps."), "schedule|staggered|lockstep"},
        {tr("Round"),
         tr("What threads write between two barriers. With no barrier, it ends when they write a cell "
            "again."),
         "rounds?"},
        {tr("Sector"), tr("32 bytes of global memory, the least that is ever fetched."), "sectors?"},
        {tr("Seed"), tr("Decides the simulator's random delays. The same seed gives the same run."),
         "seeds?"},
        {tr("Shared memory"), tr("Fast memory of which each block has its own copy."), "shared memory"},
        {tr("Simulator"), tr("Runs the kernel on the CPU, in one of the orders that a GPU may choose."),
         "simulator"},
        {"SM", tr("Streaming multiprocessor: one of a GPU's cores. It holds a few blocks at a time."),
         "SMs?"},
        {tr("Summarized"), tr("Checked in full, but too large to log. A click fetches the detail."),
         "summarized"},
        {tr("Warp"), tr("32 threads of a block that are scheduled together."), "warps?"}};
    return entries;
}

QString glossaryToolTip(const QString& text) {
    constexpr qsizetype kMostTerms = 5;
    std::multimap<qsizetype, const GlossaryEntry*> byPlace;
    for (const GlossaryEntry& entry : glossary())
        if (const qsizetype place = text.indexOf(QRegularExpression(
                "\\b(" + entry.pattern + ")\\b", QRegularExpression::CaseInsensitiveOption));
            place >= 0)
            byPlace.emplace(place, &entry);
    QStringList parts;
    for (const auto& [place, entry] : byPlace)
        parts << QString("<p><b>%1:</b> %2</p>")
                     .arg(entry->term.toHtmlEscaped(), entry->meaning.toHtmlEscaped());
    return parts.mid(0, kMostTerms).join(QString());
}

void explainTermsIn(QLabel& label) {
    showToolTipsOf(label, [&label](const QPoint&) { return glossaryToolTip(label.text()); });
}

} // namespace blockscope
