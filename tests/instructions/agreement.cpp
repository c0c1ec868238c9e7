#include "tests/instructions/agreement.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

namespace blockscope::instructions {
namespace {

bool isFloat(Domain domain) {
    return domain == Domain::Float32 || domain == Domain::Float64;
}

double numberOf(Domain domain, std::uint64_t bits) {
    return domain == Domain::Float32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                     : std::bit_cast<double>(bits);
}

/// One case of one form.
struct Case {
    const Form& form;
    std::size_t index;

    [[nodiscard]] bool is(std::string_view start) const { return form.name.starts_with(start); }
    [[nodiscard]] std::uint64_t bits(std::size_t input) const { return form.column(input).values()[index]; }
    [[nodiscard]] double number(std::size_t input) const { return numberOf(form.inputs[input], bits(input)); }
};

/// The inputs for which the PTX manual promises no result.
bool isUnspecified(const Case& c) {
    // Integer division by zero "yields an unspecified, machine-specific value".
    if ((c.is("div.") || c.is("rem.")) && !isFloat(c.form.inputs[0]))
        return c.bits(1) == 0;
    // A field's position and length are "restricted to the 8-bit value range". On 32 bits a GPU wraps them.
    if ((c.is("bfe.") || c.is("bfi.")) && c.form.results[0] == Domain::Int64)
        return (c.bits(c.form.inputs.size() - 2) | c.bits(c.form.inputs.size() - 1)) > 255;
    // The error of sin and cos has a bound only up to 100 pi.
    if (c.is("sin.") || c.is("cos."))
        return std::isfinite(c.number(0)) && std::abs(c.number(0)) > 100 * std::numbers::pi;
    return false;
}

/// The manual's bound on the error of an approximate instruction, plus the simulator's own rounding.
double allowedError(const Case& c, double exact) {
    const double size = std::abs(exact);
    const double ulp = std::ldexp(1.0, std::ilogb(std::max(size, 0x1p-126)) - 23);
    if (c.is("div.approx") || c.is("div.full") || c.is("ex2."))
        return 2 * ulp;
    if (c.is("rcp.approx.ftz.f64") || c.is("rsqrt.approx.ftz.f64"))
        return size * 0x1p-19; // They read and write 20 bits of mantissa.
    if (c.is("rsqrt.approx.f64"))
        return size * 0x1p-51;
    if (c.is("rcp.approx"))
        return ulp;
    if (c.is("sqrt.approx") || c.is("rsqrt."))
        return size * std::exp2(-22.9) + ulp / 2;
    if (c.is("sin.") || c.is("cos."))
        return std::exp2(std::abs(c.number(0)) <= 2 * std::numbers::pi ? -20.5 : -14.7) + ulp / 2;
    if (c.is("lg2."))
        return std::max(size, 1.0) * 0x1p-22 + ulp / 2;
    return c.is("tanh.") ? size * 0x1p-11 : 0;
}

/// Any NaN will do, and an approximation may be off by the manual's bound, which is under 4 steps.
bool halvesAgree(const Case& c, std::uint64_t infinity, std::uint64_t simulator, std::uint64_t gpu) {
    const int allowedSteps = c.is("ex2.") || c.is("tanh.") ? 3 : 0;
    return std::ranges::all_of(std::array{0, 16}, [&](int shift) {
        const auto ours = static_cast<std::uint16_t>(simulator >> shift);
        const auto theirs = static_cast<std::uint16_t>(gpu >> shift);
        return ((ours & 0x7fffU) > infinity && (theirs & 0x7fffU) > infinity) ||
               std::abs(ours - theirs) <= allowedSteps;
    });
}

bool agree(const Case& c, Domain result, std::uint64_t simulator, std::uint64_t gpu) {
    if (simulator == gpu || isUnspecified(c))
        return true;
    if (halfInfinityOf(result) != 0)
        return halvesAgree(c, halfInfinityOf(result), simulator, gpu);
    if (!isFloat(result))
        return false;
    const double ours = numberOf(result, simulator);
    const double theirs = numberOf(result, gpu);
    // Which NaN an instruction gives is unspecified.
    if (std::isnan(ours) && std::isnan(theirs))
        return true;
    return std::isfinite(ours) && ours != theirs && std::abs(ours - theirs) <= allowedError(c, ours);
}

void describeDifference(std::ostream& out, const Form& form, const Outputs& simulator, const Outputs& gpu) {
    std::vector<std::size_t> differing;
    for (std::size_t i = 0; i < gpu.size(); ++i)
        if (!agree({form, i % kCases}, form.results[i / kCases], simulator[i], gpu[i]))
            differing.push_back(i);
    if (differing.empty())
        return;
    const std::size_t first = differing.front();
    out << form.name << ": " << differing.size() << " differ;" << std::hex;
    for (std::size_t input = 0; input < form.inputs.size(); ++input)
        out << ' ' << Case{form, first % kCases}.bits(input);
    out << " -> $" << first / kCases << " sim " << simulator[first] << ", gpu " << gpu[first] << std::dec
        << '\n';
}

} // namespace

std::string differences(const OutputsByForm& simulator, const OutputsByForm& gpu) {
    std::ostringstream lines;
    for (const Form& form : allForms()) {
        if (const auto theirs = gpu.find(form.name); theirs != gpu.end())
            describeDifference(lines, form, simulator.at(form.name), theirs->second);
        else
            lines << form.name << ": new or changed; run GpuInstructions with BLOCKSCOPE_WRITE_FIXTURE set\n";
    }
    return lines.str();
}

} // namespace blockscope::instructions
