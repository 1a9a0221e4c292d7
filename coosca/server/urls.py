"""Every address that the server answers."""

from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path, register_converter
from django.urls.converters import IntConverter, StringConverter

from coosca.server.forms import SignInForm
from coosca.server.views import account, api, boards, course, editing, marking, people, results


class _Number(IntConverter):
    regex = "[0-9]{1,15}"


class _Name(StringConverter):
    regex = r"[\w.-]{1,200}"


register_converter(_Number, "number")
register_converter(_Name, "name")
_sign_in = LoginView.as_view(template_name="sign_in.html", authentication_form=SignInForm)

_own_lab = [
    path("", editing.editor, name="editor"),
    path("pictures/<number:number>", editing.picture),
    path("save", editing.save, name="save"),
    path("files", editing.change_files, name="files"),
    path("download", editing.download, name="download"),
    path("history", editing.history, name="history"),
    path("history/<number:number>", editing.version, name="version"),
    path("checks", results.checks, name="checks"),
    path("runs", results.runs, name="runs"),
    path("runs/new", results.run_form, name="run-form"),
    path("hand-in", results.hand_in, name="hand-in"),
    path("leaderboard", results.leaderboard, name="leaderboard"),
    path("board", boards.board, name="board"),
    path("board/status", boards.status, name="board-status"),
    path("board/control", boards.control, name="board-control"),
]

_class_lab = [
    path("", course.overview, name="overview"),
    path("settings", course.lab_settings, name="lab-settings"),
    path("grade", course.grade_again, name="grade-again"),
    path("release", course.release, name="release"),
    path("gradebook.csv", course.gradebook, name="gradebook"),
    path("upload.csv", course.upload, name="upload"),
    path("students/<number:number>", marking.student, name="student"),
    path("similar", marking.similar, name="similar"),
    path("similar/<slug:first>/<slug:second>", marking.pair, name="pair"),
]

urlpatterns = [
    path("", editing.home, name="home"),
    path("sign-in", _sign_in, name="sign-in"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("welcome/<number:number>/<slug:token>", account.welcome, name="welcome"),
    path("account", account.account, name="account"),
    path("labs/<slug:slug>/", include(_own_lab)),
    path("receipts/<slug:code>", results.receipt, name="receipt"),
    path("jobs/<number:number>/view/<name:name>", results.viewer, name="viewer"),
    path("jobs/<number:number>/files/<name:name>", results.artifact, name="artifact"),
    path("class/labs/add", course.add_lab, name="add-lab"),
    path("class/labs/<slug:slug>/", include(_class_lab)),
    path("class/gradebook.csv", course.class_gradebook, name="class-gradebook"),
    path("class/submissions/<slug:code>.zip", marking.download, name="submission-zip"),
    path("class/people", people.people, name="people"),
    path("class/people/roster", people.roster, name="roster"),
    path("class/people/links.csv", people.links, name="links"),
    path("class/people/<number:number>", people.person, name="person"),
    path("class/boards", boards.rack, name="rack"),
    path("class/boards/<number:number>/remove", boards.remove, name="remove-board"),
    path("api/labs/<str:slug>/submissions", api.submit),
    path("api/board/report", api.report),
    path("api/board/package", api.package),
]
