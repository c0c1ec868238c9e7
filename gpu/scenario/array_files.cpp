#include "gpu/scenario/array_files.h"

#include "gpu/formats/npy.h"

namespace blockscope {

const ArrayFiles::Array& ArrayFiles::load(const TomlValue& name, CellType type) {
    Array& array = m_arrays[{name.string(), type}];
    if (array.contents)
        return array;
    const std::string file = m_folder.read(name.string(), name.where());
    const NpyArray parsed = parseNpy(file, npyDtypeOf(type), sizeOf(type), m_folder.pathOf(name.string()));
    m_sizeBytes += parsed.data.size();
    if (m_sizeBytes > kMostScenarioBytes)
        throw Error(name.where(), "with this one, the .npy files take over " + limitText(kMostScenarioBytes),
                    "Use smaller arrays, or fill some in a setup kernel.");
    const auto bytes = std::as_bytes(std::span(parsed.data));
    return array = {parsed.shape, std::make_shared<const Bytes>(bytes.begin(), bytes.end())};
}

} // namespace blockscope
