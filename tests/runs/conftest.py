from tests.support.loop import bench

__all__ = ["bench"]
