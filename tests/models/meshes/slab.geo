// A unit square in two halves. The left half is in two groups, and the top has a group without a name.
h = 0.5;
Point(1) = {0, 0, 0, h}; Point(2) = {0.5, 0, 0, h}; Point(3) = {1, 0, 0, h};
Point(4) = {1, 1, 0, h}; Point(5) = {0.5, 1, 0, h}; Point(6) = {0, 1, 0, h};
For i In {1:6}
  Line(i) = {i, i % 6 + 1};
EndFor
Line(7) = {2, 5};
Curve Loop(1) = {1, 7, 5, 6}; Plane Surface(1) = {1};
Curve Loop(2) = {2, 3, 4, -7}; Plane Surface(2) = {2};
Physical Curve("hot end") = {6};
Physical Curve("bottom") = {1, 2};
Physical Curve(9) = {4, 5};
Physical Curve("seam") = {7};
Physical Surface("copper") = {1};
Physical Surface("all") = {1, 2};
