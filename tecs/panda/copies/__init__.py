"""Automatic instancing: everything that shares a shape and a material is one draw.

Each copy has a row in one table on the GPU. Kernels fill the rows that changed, cull the copies
for the camera and each shadow cascade, choose their levels of detail, and sort the survivors into
one list for each draw.
"""
