#pragma once

#include "gpu/formats/toml_value.h"
#include "gpu/platform/whole_file.h"
#include "gpu/scenario/scenario_folder.h"
#include "gpu/trace/buffer.h"

#include <map>
#include <memory>

namespace blockscope {

/// Of one variant's buffers together, and of a scenario's .npy files together.
constexpr std::uint64_t kMostScenarioBytes = 4 * kGiB;

/// A scenario's .npy files. Each is read once, however many variants take it.
class ArrayFiles {
public:
    struct Array {
        std::vector<std::uint64_t> shape;
        std::shared_ptr<const Bytes> contents;
    };

    /// `folder` must outlive it.
    explicit ArrayFiles(const ScenarioFolder& folder) : m_folder(folder) {}

    /// Throws `Error` unless `name` names a file that holds cells of `type`.
    [[nodiscard]] const Array& load(const TomlValue& name, CellType type);

private:
    const ScenarioFolder& m_folder;
    std::map<std::pair<std::string, CellType>, Array> m_arrays;
    std::uint64_t m_sizeBytes = 0;
};

} // namespace blockscope
