#include "gpu/ptx/passes/local_places.h"

namespace blockscope::ptx {

void markLocalPlaces(FlatKernel& kernel, const LocalObjects& locals) {
    for (std::size_t i = 0; i < kernel.code.size(); ++i) {
        const std::optional<LocalAccess>& access = locals.accesses[i];
        if (!access)
            continue;
        if (const LocalObject& object = locals.objects[access->object]; !object.escapes && !object.isIndexed)
            kernel.code[i].localPlace =
                Operand{.name = object.variable,
                        .number = static_cast<std::int64_t>(object.source.offsetBytes) + access->offsetBytes};
    }
}

std::vector<std::optional<LocalPlace>> findLocalPlaces(const FlatKernel& kernel) {
    std::unordered_map<std::string_view, std::size_t> variables;
    for (std::size_t i = 0; i < kernel.locals.size(); ++i)
        variables[kernel.locals[i].name] = i;
    std::vector<std::optional<LocalPlace>> places(kernel.code.size());
    for (std::size_t i = 0; i < places.size(); ++i)
        if (const std::optional<Operand>& place = kernel.code[i].localPlace)
            places[i] = {variables.at(place->name), static_cast<std::uint64_t>(place->number)};
    return places;
}

} // namespace blockscope::ptx
