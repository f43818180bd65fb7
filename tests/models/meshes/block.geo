// The unit cube, with a group for its face at x1 = 1.
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 1, 1, 1};
MeshSize{PointsOf{Volume{1};}} = 2;
Physical Surface("right") = {2};
Physical Volume("block") = {1};
