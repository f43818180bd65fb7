// A plate with a hole and an insert. Mesh it with: gmsh -2 bracket.geo
SetFactory("OpenCASCADE");
Rectangle(1) = {0, 0, 0, 2, 1};
Disk(2) = {0.5, 0.5, 0, 0.2};
BooleanDifference(3) = {Surface{1}; Delete;}{Surface{2}; Delete;};
Disk(4) = {1.4, 0.5, 0, 0.3};
BooleanFragments{Surface{3, 4}; Delete;}{}
Mesh.MeshSizeMax = 0.12;
Physical Surface("insert") = Surface In BoundingBox{1, 0.1, -1, 1.8, 0.9, 1};
Physical Surface("plate") = Surface In BoundingBox{-1, -1, -1, 3, 2, 1};
Physical Curve("hole") = Curve In BoundingBox{0.2, 0.2, -1, 0.8, 0.8, 1};
