"""A student's own pages: the list of labs, the editor, and their files."""

from difflib import unified_diff

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from coosca.errors import CooscaError
from coosca.server import folders, scores, workspaces
from coosca.server.hand_ins import Terms
from coosca.server.handouts import PICTURES, handout_of
from coosca.server.labs import lab_of
from coosca.server.models import Board, Version, Workspace
from coosca.server.views import access, course
from coosca.server.views.access import for_everyone, own_workspace
from coosca.teach.languages import LANGUAGES

_LONGEST_DIFF = 3000  # lines; comparing takes time by their square


@for_everyone
def home(request: HttpRequest) -> HttpResponse:
    if request.user.is_staff:
        return course.labs(request)
    mine = Workspace.objects.filter(user=request.user).select_related("counted").defer("files")
    found = {workspace.assignment_id: workspace for workspace in mine}
    labs = access.labs_for(request.user).order_by("pk")
    standings = [scores.Standing(request.user, lab, found.get(lab.pk)) for lab in labs]
    return render(request, "home.html", {"standings": standings})


@for_everyone
def editor(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = own_workspace(request, slug)
    assignment, terms, now = workspace.assignment, Terms.of(workspace), timezone.now()
    lab = lab_of(assignment)
    language = lab.language_of(workspace.files)
    names = sorted(workspace.files, key=lambda name: (name not in lab.accepted, name[-3:] == ".md"))
    files = [
        {"name": name, "text": text, "revision": workspaces.revision(text)}
        for name in names
        for text in [workspace.files[name]]
    ]
    context = {
        "lab": assignment,
        "workspace": workspace,
        "terms": terms,
        "refusal": terms.refusal(now),
        "is_late": terms.days_late(now),
        "penalty": terms.penalty(now),
        "handout": handout_of(lab.folder).html,
        "files": files,
        "wanted": lab.files_in(language),
        "language": language if lab.skeleton(language and "verilog") != lab.skeleton() else None,
        "spare": [name for name in names if name not in lab.files_in(language)],
        "earlier": lab.files_in(language) if lab.follows else workspaces.earlier_names(assignment),
        "has_boards": Board.objects.exists(),
    }
    return render(request, "editor.html", context)


@for_everyone
def picture(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    lab = lab_of(get_object_or_404(access.labs_for(request.user), slug=slug))
    if not (file := handout_of(lab.folder).pictures.get(number)):
        raise Http404
    kind, policy = PICTURES[file.suffix.lower()], "sandbox; default-src 'none'"
    headers = {"Content-Security-Policy": f"{policy}; style-src 'unsafe-inline'"}
    return HttpResponse(file.read_bytes(), content_type=f"image/{kind}", headers=headers)


@for_everyone
@require_POST
def save(request: HttpRequest, slug: str) -> HttpResponse:
    body = access.body_of(request, name=str, text=str, base=str, insist=bool)
    try:
        workspaces.save(own_workspace(request, slug), **body)
    except workspaces.Conflict as conflict:
        theirs = {"text": conflict.text, "revision": workspaces.revision(conflict.text)}
        return access.refusal(str(conflict), 409, **theirs)
    return JsonResponse({"revision": workspaces.revision(body["text"])})


@for_everyone
@require_POST
def change_files(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = own_workspace(request, slug)
    action, name = request.POST.get("action"), request.POST.get("name", "").strip()
    if action == "new":
        with workspaces.fresh(workspace):
            if name in workspace.files:
                raise CooscaError(f"You have a file {name} already.")
            workspaces.change(workspace, {name: ""}, f"adding {name}")
    elif action == "delete" and name in workspace.files:
        workspaces.change(workspace, {name: None}, f"deleting {name}")
        messages.success(request, f"{name} is deleted. The history still has it.")
    elif action == "earlier":
        files = workspaces.take_earlier_work(workspace)
        messages.success(request, f"Taken from your earlier labs: {', '.join(files) or 'nothing'}.")
    elif action in LANGUAGES:
        workspaces.choose_language(workspace, action)
        messages.success(request, f"This lab is now in {action.title()}.")
    elif action == "upload":
        files, notes = folders.unpack(workspace, request.FILES.getlist("files"))
        workspaces.change(workspace, files, "an upload")
        messages.success(request, " ".join([f"Uploaded: {', '.join(files)}.", *notes]))
    opened = f"#file={name}" if action == "new" else ""
    return redirect(reverse("editor", args=[slug]) + opened)


@for_everyone
def download(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = own_workspace(request, slug)
    return access.download(folders.pack(workspace.assignment, workspace.files), f"{slug}.zip")


@for_everyone
def history(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = own_workspace(request, slug)
    versions = list(workspace.version_set.defer("files").order_by("-pk"))
    receipts = dict(workspace.submission_set.values_list("version", "receipt"))
    rows = [(version, receipts.get(version.pk)) for version in versions]
    return render(request, "parts/history.html", {"lab": workspace.assignment, "rows": rows})


@for_everyone
def version(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    workspace = own_workspace(request, slug)
    found = get_object_or_404(Version, pk=number, workspace=workspace)
    if request.method == "POST":
        workspaces.go_back(workspace, found)
        messages.success(request, "You have that version again. The history has the one you left.")
        return redirect("editor", slug)
    changes = {
        name: _changes(workspace.files.get(name, ""), found.files.get(name, ""))
        for name in sorted(workspace.files | found.files)
        if workspace.files.get(name) != found.files.get(name)
    }
    context = {"lab": workspace.assignment, "version": found, "changes": changes.items()}
    return render(request, "version.html", context | {"files": sorted(found.files.items())})


def _changes(now: str, then: str) -> list[tuple[str, str]]:
    """Each line, with the style that it is drawn in."""
    if now.count("\n") + then.count("\n") > _LONGEST_DIFF:
        return [("gap", "The file is too long to compare.")]
    lines = list(unified_diff(now.splitlines(), then.splitlines(), lineterm=""))[2:]
    styles = {"+": "added", "-": "removed", " ": ""}
    return [(styles[line[0]], line) if line[0] in styles else ("gap", "\u22ef") for line in lines]
