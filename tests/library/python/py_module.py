# SPDX-License-Identifier: MIT
"""Loading, describing and running modules; shared weights and bindings."""

import copy
import gc
import json
import multiprocessing
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import (CHIPS, MATRIX, Case, W, fault, filled, in_child, infer, load, node_of, path_of,
                    sysfs, wipe)
from tcim_lite.runtime import (DevManager, Device, FatalError, Module, Option, Stream, Tensor,
                               TensorInfo, WeightManager, get_device_num)

HALF = 'häl"f'
INHERITED = weakref.WeakValueDictionary()


def infer_inherited(value):
    return infer(INHERITED["add"], value)


class Modules(Case):
    def test_devices(self):
        self.assertEqual(get_device_num(), 2)
        self.assertEqual(DevManager(np.int64(1), "Xh2HalBackend").dev_count(), 1)
        self.assertEqual(DevManager([1, 0]).dev_count(), 2)
        for ids, status in ((2, "OUT_OF_RANGE"), ([0, -1], "OUT_OF_RANGE"),
                            (1 << 32, "OUT_OF_RANGE"), ([], "INVALID_ARGUMENT"),
                            ([0, 0], "INVALID_ARGUMENT")):
            for maker in DevManager, WeightManager, Option:
                with self.fails(status):
                    maker(ids)
        with self.fails("UNSUPPORTED", "no backend 'Xh1'"):
            DevManager(0, "Xh1")
        for wrong in 0.0, None:
            self.assertRaises(TypeError, DevManager, wrong)

    def test_every_way_to_load(self):
        data = path_of("add").read_bytes()
        Path("/tmp/framed").write_bytes(b"head" + data + b"tail")
        modules = [load("add"), Module.load(str(path_of("add")), Option(1)),
                   Module("/tmp/framed", Option(DevManager()).set_model_offset(4, len(data)))]
        self.assertEqual(sysfs("memory_used", 1) >> 20, 1)
        for module in modules:
            self.same(infer(module, 5), W + 5)

    def test_failed_loads(self):
        for path, option, status, words in (
                ("missing", None, "INVALID_ARGUMENT", "cannot open"),
                ("\udcff", None, "INVALID_ARGUMENT", "cannot open"),
                ("/bin/sh", None, "UNSUPPORTED", "closed"),
                (f"{path_of('add')}\0", None, "INVALID_ARGUMENT", "NUL"),
                (path_of("add"), Option().set_model_offset(0, 99), "INVALID_ARGUMENT", "truncated"),
                (path_of("add"), Option(DevManager([0, 1])), "INVALID_ARGUMENT", "for 1 chip")):
            with self.fails(status, words):
                Module.load(path, option)
        with self.fails("OUT_OF_RANGE"):
            Option().set_model_offset(-1)
        self.assertRaises(TypeError, Option().set_dummy_tensors, "cache")

    def test_descriptions(self):
        add, decode = load("add"), load("decode")
        self.assertEqual((add.get_model_version(), add.get_custom_msg(), add.get_core_num()),
                         ("20260102", 'two\n"lines"', 1))
        self.assertEqual((decode.get_num_inputs(), decode.get_num_outputs()), (2, 1))
        self.assertEqual((decode.get_input_name(1), decode.get_output_name(0)), ("cache", "y"))
        self.assertEqual({decode.get_input_info("cache"), decode.get_output_info("y")}, {MATRIX})
        self.assertEqual(json.loads(Module.load_model_info(path_of("decode")))["inputs"][1],
                         {"name": "cache", "dtype": "float32", "shape": [2, 4], "state": True})
        for index in -1, 1:
            with self.fails("OUT_OF_RANGE", f"no output {index}"):
                decode.get_output_name(index)
        with self.fails("INVALID_ARGUMENT", "no input named 'y'"):
            add.get_input_info("y")

    def test_other_types_and_layouts(self):
        mirror = load("mirror")
        count = np.array(-7, "i4")
        mirror.set_input("count", count)
        mirror.set_input(HALF, np.array([1, 9, -2, 9, 65504], "f2")[::-2])
        mirror.set_input("none", Tensor(mirror.get_input_info("none")))
        count += 1
        mirror.run()
        self.same(mirror.get_output("count"), [-7])
        self.same(mirror.get_output(HALF), [65504, -2, 1])
        self.assertEqual(mirror.get_output(HALF).numpy().dtype, np.float16)
        self.assertEqual(mirror.get_output("none").numpy().shape, (0, 2))

    def test_outputs_go_where_they_are_told(self):
        add, mine = load("add"), np.zeros((4, 2), "i1").T
        first = infer(add, 1)
        add.set_input("x", np.asfortranarray(W))
        add.run(sync=True)
        for to in Tensor(MATRIX.astype("i1"), mine), Tensor(MATRIX).to_device(1):
            self.assertIs(add.get_output("y", to), to)
            self.same(to, 2 * W)
        self.assertEqual(add.get_output("y", MATRIX.astype("f2")).numpy().dtype, np.float16)
        self.same(mine, 2 * W)
        self.same(first, W + 1)

    def test_bad_inputs_and_outputs_change_nothing(self):
        add = load("add")
        with self.fails("UNINITIALIZED", "run the module first"):
            add.get_output("y")
        with self.fails("UNINITIALIZED", "'x' has no value"):
            add.run()
        add.set_input("x", filled(1))
        for value in (np.zeros((2, 4)), np.zeros((2, 4), ">f4"), np.zeros(8, "f4"), None, "text",
                      Tensor(MATRIX.astype("i4")), Tensor(MATRIX.astype("i4")).to_device()):
            with self.fails("INVALID_ARGUMENT", "'x' is float32[2, 4], not"):
                add.set_input("x", value)
        for value in Tensor(MATRIX), Tensor(MATRIX).to_device(1), filled(2):
            for bind, name in (add.set_dev_input, "x"), (add.set_dev_output, "y"):
                with self.fails("INVALID_ARGUMENT", "can be bound"):
                    bind(name, value)
        for call in add.get_output, add.get_dev_input, add.get_dev_output:
            with self.fails("INVALID_ARGUMENT", "named 'z'"):
                call("z")
        add.run()
        with self.fails("INVALID_ARGUMENT", "not float32[8]"):
            add.get_output("y", TensorInfo([8], "f4"))
        self.same(add.get_output("y"), W + 1)

    def test_cores(self):
        add = load("add")
        add.set_input("x", filled(1))
        for mask in 1, 2, 3:
            before = [sysfs(f"stats/core{core}_busy_ns") for core in (0, 1)]
            add.run(True, core_mask=mask)
            self.assertEqual(sum((sysfs(f"stats/core{core}_busy_ns") > before[core]) << core
                                 for core in (0, 1)), mask)
        for mask, status in (4, "INVALID_ARGUMENT"), (1 << 32, "OUT_OF_RANGE"):
            with self.fails(status):
                add.run(core_mask=mask)

    def test_one_stream_on_two_chips(self):
        stream, modules = Stream(True), [load("slow", Option(chip)) for chip in (0, 1)]
        stream.sync()
        outputs = [module.get_dev_output("y") for module in modules]
        for module in modules:
            module.set_stream(stream)
            module.set_input("x", filled(1))
            module.run()
        stream.sync_yield()
        for output in outputs:
            self.same(output, W + 1)
        with self.fails("OUT_OF_RANGE"):
            Stream(timeout_us=-1)

    def test_weights_are_shared_and_freed_at_once(self):
        gc.disable()
        self.addCleanup(gc.enable)
        option = Option(WeightManager(DevManager([0])))
        with ThreadPoolExecutor(3) as pool:
            modules = list(pool.map(load, ["add", "add", "decode"], [option] * 3))
        self.assertEqual(sysfs("memory_used") >> 20, 1)
        other, apart = load("other", option), load("add", Option(WeightManager()))
        self.assertEqual(sysfs("memory_used") >> 20, 3)
        del modules[:2]
        self.same(infer(modules[0], 1), W + 1)
        self.same(infer(other, 1), W + 101)
        del other, apart
        self.assertEqual(sysfs("memory_used") >> 20, 1)

    def test_split_module(self):
        linked = load("split", Option(WeightManager(DevManager([0, 1]))))
        self.same(infer(linked, 1), 2 * W + 1)
        linked.set_dev_output("y", Tensor(MATRIX).to_device(1))
        self.same(infer(linked, 2), 2 * W + 2)
        self.same(linked.get_dev_output("y"), 2 * W + 2)
        backward = load("split", Option(DevManager([1, 0])))
        self.same(infer(backward, 3), 2 * W + 3)
        self.assertEqual([[choice.route for choice in module.get_routes()]
                          for module in (linked, backward, load("add"))], [["link"], ["host"], []])
        with self.assertRaisesRegex(FatalError, "link from device 1"):
            infer(load("split", Option(DevManager([1, 0])).enable_host_route(False)), 1)
        with self.fails("INVALID_ARGUMENT", "for 2 chip"):
            load("split")

    def test_prefill_and_decode_share_a_cache(self):
        weights = WeightManager(0)
        prefill = load("prefill", Option(weights))
        decode = load("decode", Option(weights).set_dummy_tensors(["cache", "unknown"]))
        with self.fails("UNINITIALIZED", "'cache' is a dummy"):
            infer(decode, 1)
        cache = prefill.get_dev_input("cache")
        self.assertIs(cache.device, Device.HDPL)
        decode.set_input("cache", cache)
        self.same(infer(prefill, 10), W + 10)
        self.same(infer(decode, 1), W + 11)
        self.same(infer(decode, 2), W + 13)
        saved = cache.to_host()
        self.same(saved, filled(13))

        wipe()
        del prefill
        with self.fails("SESSION_EXPIRED"):
            infer(decode, 1)
        with self.fails("SESSION_EXPIRED"):
            cache.numpy()
        saved.copy_to(cache)
        self.same(infer(decode, 1), W + 14)

    def test_bound_tensors_are_not_copied(self):
        first, second, stream = load("add"), load("other"), Stream()
        result = Tensor(MATRIX).to_device()
        first.set_dev_input("x", Tensor(MATRIX, filled(1)).to_device())
        second.set_dev_input("x", first.get_dev_output("y"))
        second.set_dev_output("y", result)
        moved = []
        for _ in range(2):
            for module in first, second:
                module.set_stream(stream)
                module.run()
            stream.sync()
            moved.append(fault("stats dma_bytes"))
        self.assertEqual(*moved)
        self.same(result, 2 * W + 101)

    def test_a_forked_child_leaves_its_parents_objects_alone(self):
        modules = [load("add")]
        infer(modules[0], 1)

        def child():
            modules.clear()
            self.same(infer(load("other"), 1), W + 101)
            self.assertEqual(sum(fd.resolve() == node_of(0)
                                 for fd in Path("/proc/self/fd").iterdir()), 0)

        in_child(child)
        self.same(infer(modules[0], 2), W + 2)

    def test_a_pool_of_forked_workers_shares_a_module(self):
        add = INHERITED["add"] = load("add")
        infer(add, 1)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            results = pool.map(infer_inherited, range(20), 1)
        self.same(np.array(results), [W + value for value in range(20)])
        self.same(add.get_output("y"), W + 1)

    def test_a_forked_child_writes_a_bound_device_tensor_again(self):
        add, x = load("add"), Tensor(MATRIX, filled(1)).to_device()
        add.set_input("x", x)

        def child():
            with self.fails("SESSION_EXPIRED", "'x' stayed with the parent"):
                add.run()
            Tensor(MATRIX, filled(2)).copy_to(x)
            add.set_dev_output("y", Tensor(MATRIX).to_device())
            add.run()
            self.same(add.get_output("y"), W + 2)

        in_child(child)
        add.run()
        self.same(add.get_output("y"), W + 1)

    def test_a_copy_is_a_true_one_or_an_error(self):
        weights = WeightManager()
        for duplicate in copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it)):
            first = Tensor(MATRIX, filled(1)).to_device(1)
            twin = duplicate(first)
            Tensor(MATRIX, filled(2)).copy_to(first)
            del first
            add = load("add", duplicate(Option(duplicate(DevManager(1)))))
            add.set_dev_input("x", twin)
            add.run()
            self.same(add.get_output("y"), W + 1)
            for unique in add, Stream(), weights:
                self.assertRaisesRegex(TypeError, "cannot be copied", duplicate, unique)
        self.assertRaisesRegex(TypeError, "cannot be copied", copy.deepcopy, Option(weights))

    def test_a_pci_address_serves_as_a_device_id(self):
        address, jobs = CHIPS[1].name, sysfs("stats/jobs", 1)
        add = load("add", Option(address))
        add.set_dev_input("x", Tensor(MATRIX).to_device(address[5:]))
        add.run(True)
        self.assertEqual(sysfs("stats/jobs", 1), jobs + 1)
        with self.fails("INVALID_ARGUMENT", "twice"):
            DevManager([1, address])
        with self.fails("INVALID_ARGUMENT", "PCI address"):
            DevManager("second")
