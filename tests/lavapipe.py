"""Runs Vulkan binaries on Mesa's lavapipe, as a host that follows docs/emit.md would."""

from contextlib import ExitStack
from functools import cache

import numpy as np

from kernvet.engine.runtime.dtypes import dtype_of
from support import missing

try:
    import vulkan as vk
except (ImportError, OSError):
    vk = None


class Lavapipe:
    def __init__(self, physical):
        newest = vk.VkPhysicalDeviceVulkan12Features(
            shaderFloat16=True, shaderInt8=True, storageBuffer8BitAccess=True
        )
        self.features = (
            newest,
            vk.VkPhysicalDeviceVulkan11Features(pNext=newest, storageBuffer16BitAccess=True),
        )
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(
            pNext=self.features[1],
            pQueueCreateInfos=[queue],
            pEnabledFeatures=vk.vkGetPhysicalDeviceFeatures(physical),
        )
        self.device = vk.vkCreateDevice(physical, info, None)
        self.queue = vk.vkGetDeviceQueue(self.device, 0, 0)

    def create(self, kind, **fields):
        """An object that lasts until the launch ends."""
        info = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        return self.owned(f"Destroy{kind}", getattr(vk, f"vkCreate{kind}")(self.device, info, None))

    def owned(self, release, handle):
        self.stack.callback(getattr(vk, f"vk{release}"), self.device, handle, None)
        return handle

    def buffer(self, data):
        """lavapipe has one type of memory, which the host sees."""
        size = max(len(data), 4)
        buffer = self.create("Buffer", size=size, usage=vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
        needed = vk.vkGetBufferMemoryRequirements(self.device, buffer).size
        info = vk.VkMemoryAllocateInfo(allocationSize=needed, memoryTypeIndex=0)
        memory = self.owned("FreeMemory", vk.vkAllocateMemory(self.device, info, None))
        vk.vkBindBufferMemory(self.device, buffer, memory, 0)
        mapped = np.frombuffer(vk.vkMapMemory(self.device, memory, 0, size, 0), np.uint8)
        mapped[: len(data)] = np.frombuffer(data, np.uint8)
        return vk.VkDescriptorBufferInfo(buffer=buffer, range=size), mapped[: len(data)]

    def descriptors(self, buffers):
        kind, count = vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, len(buffers)
        bindings = [
            vk.VkDescriptorSetLayoutBinding(n, kind, 1, vk.VK_SHADER_STAGE_COMPUTE_BIT)
            for n in range(count)
        ]
        layout = self.create("DescriptorSetLayout", pBindings=bindings)
        sizes = [vk.VkDescriptorPoolSize(kind, count)]
        pool = self.create("DescriptorPool", maxSets=1, pPoolSizes=sizes)
        info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[layout])
        sets = vk.vkAllocateDescriptorSets(self.device, info)
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=sets[0],
                dstBinding=n,
                descriptorType=kind,
                descriptorCount=1,
                pBufferInfo=[b],
            )
            for n, b in enumerate(buffers)
        ]
        vk.vkUpdateDescriptorSets(self.device, count, writes, 0, None)
        return self.create("PipelineLayout", pSetLayouts=[layout]), sets[0]

    def pipeline(self, code, name, layout, block):
        sizes = vk.ffi.new("uint32_t[3]", block)
        entries = [vk.VkSpecializationMapEntry(axis, 4 * axis, 4) for axis in range(3)]
        constants = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=12, pData=sizes)
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=vk.VK_SHADER_STAGE_COMPUTE_BIT,
            module=self.create("ShaderModule", codeSize=len(code), pCode=code),
            pName=name,
            pSpecializationInfo=constants,
        )
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipelines = vk.vkCreateComputePipelines(self.device, None, 1, [info], None)
        return self.owned("DestroyPipeline", pipelines[0])

    def dispatch(self, code, name, contents, grid, block):
        """The bytes of each buffer afterwards."""
        with ExitStack() as self.stack:
            buffers, mapped = zip(*map(self.buffer, contents), strict=True)
            layout, descriptors = self.descriptors(buffers)
            pool, point = self.create("CommandPool"), vk.VK_PIPELINE_BIND_POINT_COMPUTE
            info = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
            commands = vk.vkAllocateCommandBuffers(self.device, info)[0]
            vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
            vk.vkCmdBindPipeline(commands, point, self.pipeline(code, name, layout, block))
            vk.vkCmdBindDescriptorSets(commands, point, layout, 0, 1, [descriptors], 0, None)
            vk.vkCmdDispatch(commands, *grid)
            vk.vkEndCommandBuffer(commands)
            vk.vkQueueSubmit(self.queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], None)
            vk.vkQueueWaitIdle(self.queue)
            return [each.copy() for each in mapped]


@cache
def lavapipe():
    if vk is None:
        return missing("the package vulkan, and a Vulkan loader")
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 2, 0))
    try:
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    except vk.VkErrorIncompatibleDriver:
        return missing("a Vulkan driver")
    for physical in vk.vkEnumeratePhysicalDevices(instance):
        if "llvmpipe" in vk.vkGetPhysicalDeviceProperties(physical).deviceName:
            return Lavapipe(physical)
    return missing("lavapipe")


def whole(array):
    return array if array.base is None or not isinstance(array.base, np.ndarray) else array.base


def offset(array):
    return array.ctypes.data - whole(array).ctypes.data


def hidden_value(hidden, array):
    if hidden.what == "size":
        return array.shape[hidden.dimension]
    distance = array.strides[hidden.dimension] if hidden.what == "stride" else offset(array)
    return distance // array.itemsize


def run(binary, *args, grid=1, block=1):
    """The arrays afterwards. A NumPy view goes as its whole buffer, with its offset and strides."""
    [kernel] = binary.kernels
    contents = [
        whole(arg).tobytes("A")
        if param.type.kind == "memref"
        else np.array(arg, "i4" if param.type.kind == "index" else dtype_of(param.type)).tobytes()
        for param, arg in zip(kernel.params, args, strict=True)
    ]
    if kernel.hidden:
        contents.append(np.int32([hidden_value(h, args[h.param]) for h in kernel.hidden]).tobytes())
    grid, block = ([*np.atleast_1d(sizes).tolist(), 1, 1][:3] for sizes in (grid, block))
    after = lavapipe().dispatch(binary.data, kernel.name, contents, grid, block)
    return [
        np.ndarray(arg.shape, arg.dtype, data, offset(arg), arg.strides)
        for param, arg, data in zip(kernel.params, args, after, strict=False)
        if param.type.kind == "memref"
    ]
