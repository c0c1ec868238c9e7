#pragma once

#include "gpu/device/device.h"
#include "gpu/ptx/module.h"

#include <functional>
#include <map>

namespace blockscope {

/// One PTX module on a device. Its variables get memory, and its kernels are made ready, at their first use.
class LoadedModule {
public:
    using Allocate = std::function<DevicePointer(Buffer description)>;

    LoadedModule(Device& device, std::shared_ptr<const ptx::Module> module, Allocate allocate)
        : m_device(device), m_module(std::move(module)), m_allocate(std::move(allocate)) {}

    [[nodiscard]] const ptx::Module& ptx() const { return *m_module; }
    /// Throws `Error` if there is no such kernel, or it does something that is not supported.
    [[nodiscard]] const std::shared_ptr<const Kernel>& kernel(const std::string& name, bool isCooperative);
    [[nodiscard]] DevicePointer addressOf(const ptx::Variable& variable);
    /// From now on, recursive calls have at least this much room in each thread.
    void raiseStack(std::uint64_t sizeBytes);
    /// Gives each variable its initial value again.
    void resetVariables();

private:
    struct Variable {
        DevicePointer address{};
        Bytes initial;
    };

    std::uint64_t addressOfSymbol(const std::string& name);
    [[nodiscard]] Bytes initialValueOf(const ptx::Variable& variable);

    Device& m_device;
    std::shared_ptr<const ptx::Module> m_module;
    Allocate m_allocate;
    std::uint64_t m_stackBytes = 0;
    std::map<std::string, Variable> m_variables;
    /// By name, and whether the launch is cooperative.
    std::map<std::pair<std::string, bool>, std::shared_ptr<const Kernel>> m_kernels;
};

} // namespace blockscope
