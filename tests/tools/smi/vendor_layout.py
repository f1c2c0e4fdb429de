# SPDX-License-Identifier: MIT
"""The vendor's layout of `hm_smi -a`, and readers as demanding as public monitors'."""

import re

RULE = "-" * 80
# A nested key has a leading space.
KEYS = """Driver_Version,Vendor,BDF,Dev,Cur_BandWidth,Power_Management, DVFS_Mode, Cur_Ipu_Freq,\
 Lock_Ipu_Max_Clock, Lock_Ipu_Min_Clock, IPU_Load,Firmware_Version,IPU_Infos, Core_Num,\
 Core_Freq, Voltage, Core0_Util, Core1_Util, Average_Util,Group_Id,Chip_Id,SN,PN,Model,\
DDR_Memory_Infos, DDR_Memory_Free, DDR_Memory_Total,Temperature, DDR0, DDR2, DDR4, DDR5, Core0,\
 Core1,Board_Power""".split(",")
UNITS = {"DDR_Memory_Total": "MB", "DDR_Memory_Free": "MB", "Average_Util": "%", "Board_Power": "W",
         **dict.fromkeys(("Core0", "Core1", "DDR0", "DDR2", "DDR4", "DDR5"), "C")}


def check_columns(text):
    head, *blocks = re.split(r"^  device\d+ detail infos\n", text, flags=re.M)
    assert re.fullmatch(
        rf"{RULE}\n  sdk build infos\n{RULE}\n"
        r"  Build_Time     : \S.*\n  HMSW_Version   : V[\d.]+\n  HM_SMI_Version : V[\d.]+\n"
        rf"{RULE}\n  \w{{3}} \w{{3}} \d\d \d\d:\d\d:\d\d \S+ \d{{4}}\n{RULE}\n", head), head
    assert blocks
    for block in blocks:
        first, *lines, last = block.splitlines()
        assert first == last == RULE
        assert [line[:25].rstrip() for line in lines[:35]] == [
            ("   " if key[0] == " " else "  ") + key for key in KEYS]
        for line in lines:
            assert re.fullmatch(r":( \S(.*\S)?)?", line[25:]), line


def parse_strictly(text):
    """The last line with a key wins, and one bad number fails it all."""
    devices = []
    for line in map(str.strip, text.splitlines()):
        if re.fullmatch(r"device\d+ detail infos", line):
            devices.append({})
        elif devices and (pair := re.fullmatch(r"(\w+)\s*:\s*(.*)", line)):
            devices[-1][pair[1]] = None if pair[2] in ("", "N/A") else pair[2]
    assert devices
    for device in devices:
        for key, unit in UNITS.items():
            if device.get(key):
                number = re.fullmatch(rf"(-?\d+(?:\.\d+)?) *{unit}", device[key], re.I)
                assert number, (key, device[key])
                device[key] = float(number[1])
        assert 0 <= (device["DDR_Memory_Free"] or 0) <= (device["DDR_Memory_Total"] or 0)
    return devices


def first_occurrence(text, key):
    """The value on the first line in which the key's name appears at all."""
    return text[text.index(key):].splitlines()[0].partition(":")[2].strip()
