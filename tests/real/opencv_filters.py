"""Drives OpenCV's OpenCL filters, and prints a digest of each result."""

import hashlib
import sys

import cv2
import numpy

assert cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL()
rows, columns = numpy.mgrid[:96, :128]
color = numpy.dstack([rows * 2, columns * 2, (rows // 16 + columns // 16) % 2 * 200]).astype(numpy.uint8)
gray = cv2.cvtColor(cv2.UMat(color), cv2.COLOR_BGR2GRAY)
FILTERS = {
    "gray": lambda: gray,
    "blur": lambda: cv2.GaussianBlur(gray, (5, 5), 1.5),
    "resize": lambda: cv2.resize(gray, (100, 70)),
    "canny": lambda: cv2.Canny(gray, 40, 120),
    "equalize": lambda: cv2.equalizeHist(gray),
    "integral": lambda: cv2.integral(gray),
    "warp": lambda: cv2.warpAffine(gray, cv2.getRotationMatrix2D((64, 48), 20, 1), (128, 96)),
}
for name in sys.argv[1:] or FILTERS:
    print(name, hashlib.sha1(FILTERS[name]().get().tobytes()).hexdigest())
