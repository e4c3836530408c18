"""The constants of cv2 5 that the functions take."""

CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32F, CV_64F, CV_16F = range(8)


def CV_MAKETYPE(depth: int, cn: int) -> int:
    """The type of pixels with `cn` channels of `depth`."""
    return (depth & 31) + ((cn - 1) << 5)


def _types(depth: int) -> list[int]:
    return [CV_MAKETYPE(depth, channels) for channels in (1, 2, 3, 4)]


CV_8UC1, CV_8UC2, CV_8UC3, CV_8UC4 = _types(CV_8U)
CV_8SC1, CV_8SC2, CV_8SC3, CV_8SC4 = _types(CV_8S)
CV_16UC1, CV_16UC2, CV_16UC3, CV_16UC4 = _types(CV_16U)
CV_16SC1, CV_16SC2, CV_16SC3, CV_16SC4 = _types(CV_16S)
CV_32SC1, CV_32SC2, CV_32SC3, CV_32SC4 = _types(CV_32S)
CV_32FC1, CV_32FC2, CV_32FC3, CV_32FC4 = _types(CV_32F)
CV_64FC1, CV_64FC2, CV_64FC3, CV_64FC4 = _types(CV_64F)
CV_16FC1, CV_16FC2, CV_16FC3, CV_16FC4 = _types(CV_16F)

CMP_EQ, CMP_GT, CMP_GE, CMP_LT, CMP_LE, CMP_NE = range(6)
THRESH_BINARY, THRESH_BINARY_INV, THRESH_TRUNC, THRESH_TOZERO, THRESH_TOZERO_INV = range(5)
NORM_INF, NORM_L1, NORM_L2, NORM_L2SQR, NORM_RELATIVE = 1, 2, 4, 5, 8

# A call that is given one of these says that it is not supported.
THRESH_OTSU, THRESH_TRIANGLE = 8, 16
NORM_HAMMING, NORM_HAMMING2, NORM_MINMAX = 6, 7, 32
